// Package mcp reads and writes the Model Context Protocol, in its revisions from 2024-11-05 to 2026-07-28.
// It keeps no state: sessions and streams are the transport's.
package mcp

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// A Message is one JSON-RPC message, from either side.
type Message struct {
	ID     string // raw JSON; empty for a notification
	Method string // empty for a response

	params, result, failure gjson.Result
}

// Decode reads a body that is one JSON-RPC message.
func Decode(body []byte) (Message, bool) {
	if !bytes.Contains(body, []byte(`"jsonrpc"`)) {
		return Message{}, false
	}
	return parse(string(body))
}

func parse(text string) (m Message, ok bool) {
	for key, value := range gjson.Parse(text).ForEach {
		switch key.Str {
		case "jsonrpc":
			ok = value.Str == "2.0"
		case "id":
			m.ID = value.Raw
		case "method":
			m.Method = value.Str
		case "params":
			m.params = value
		case "result":
			m.result = value
		case "error":
			m.failure = value
		}
	}
	if !ok || m.Method == "" && !m.IsResponse() {
		return Message{}, false
	}
	return m, true
}

// IsRequest reports whether the message awaits a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != "" }

// IsResponse reports whether the message answers a request.
func (m *Message) IsResponse() bool {
	return m.Method == "" && (m.result.Exists() || m.failure.IsObject())
}

// Tool is the name of the tool that the message calls, if it calls one.
func (m *Message) Tool() string {
	if m.Method != "tools/call" {
		return ""
	}
	return m.params.Get("name").Str
}

// Arguments is JSON text: a tool's arguments, else the params, or a response's result or error.
func (m *Message) Arguments() string {
	if m.Method != "tools/call" {
		return cmp.Or(m.params.Raw, m.result.Raw, m.failure.Raw)
	}
	arguments := m.params.Get("arguments")
	if arguments.Type == gjson.JSON {
		return arguments.Raw
	}
	return cmp.Or(arguments.Str, "{}")
}

// Cancels is the id of the request that the message gives up, if it does.
func (m *Message) Cancels() string {
	if m.Method != "notifications/cancelled" {
		return ""
	}
	return m.params.Get("requestId").Raw
}

// Task is the id of the task that the message asks about, if it does, and whether it asks to stop it.
func (m *Message) Task() (id string, stop bool) {
	if !strings.HasPrefix(m.Method, "tasks/") {
		return "", false
	}
	return m.params.Get("taskId").Str, m.Method == "tasks/cancel"
}

// Round tells the requests of one call apart, where the server answers input_required. It is empty for the first.
func (m *Message) Round() string {
	var answered []string
	for name := range m.params.Get("inputResponses").ForEach {
		answered = append(answered, " "+name.Str)
	}
	slices.Sort(answered)
	return m.params.Get("requestState").Str + strings.Join(answered, "")
}

// Decisions says what the client made of the server's questions: "accept", "decline", "cancel" or "error".
func (m *Message) Decisions() string {
	if m.failure.Exists() {
		return "error"
	}
	actions := []string{m.result.Get("action").Str}
	for _, response := range m.params.Get("inputResponses").ForEach {
		actions = append(actions, response.Get("action").Str)
	}
	slices.Sort(actions)
	return strings.TrimSpace(strings.Join(slices.Compact(actions), " "))
}

// reserved starts the path of a key of _meta that the specification defines.
const reserved = `_meta.io\.modelcontextprotocol/`

// version is the revision that a request names in its body, as each does from 2026-07-28 on.
func (m *Message) version() string { return m.params.Get(reserved + "protocolVersion").Str }

func (m *Message) isStateless() bool { return m.version() != "" }

// Essence returns a request without what changes between the attempts at one call, or between its rounds.
func Essence(body []byte) []byte {
	message, _ := Decode(body)
	for _, name := range []string{"_meta", "requestState", "inputResponses"} {
		if message.params.Get(name).Exists() {
			body, _ = sjson.DeleteBytes(body, "params."+name) // only an empty path fails
		}
	}
	return body
}
