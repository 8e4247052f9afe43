package wire

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// An MCPMessage is what an MCP client sends.
type MCPMessage struct {
	ID        string // raw JSON; empty for a notification
	Method    string // empty for a response to the server's request
	Tool      string
	Arguments string // JSON text: a tool's arguments, else the params, or a response's result or error
}

// DecodeMCP reads a client's message. Other JSON-RPC is not MCP.
func DecodeMCP(body []byte) (MCPMessage, bool) {
	if !bytes.Contains(body, []byte(`"jsonrpc"`)) {
		return MCPMessage{}, false
	}
	rpc := readRPC(object(body))
	message := MCPMessage{ID: rpc.id.Raw, Method: rpc.method, Arguments: rpc.params.Raw}
	switch {
	case rpc.isResponse():
		message.Arguments = cmp.Or(rpc.result.Raw, rpc.failure.Raw)
	case !rpc.versioned || !isMCPMethod(rpc.method):
		return MCPMessage{}, false
	case rpc.method == "tools/call":
		message.Tool = rpc.params.Get("name").Str
		message.Arguments = cmp.Or(jsonText(rpc.params.Get("arguments")), "{}")
	}
	return message, true
}

func isMCPMethod(method string) bool {
	switch method {
	case "initialize", "ping", "server/discover", "subscriptions/listen", "tools/list", "tools/call",
		"resources/list", "resources/templates/list", "resources/read", "resources/subscribe", "resources/unsubscribe",
		"prompts/list", "prompts/get", "completion/complete", "logging/setLevel",
		"tasks/get", "tasks/result", "tasks/list", "tasks/cancel":
		return true
	}
	return strings.HasPrefix(method, "notifications/")
}

type rpcMessage struct {
	versioned                   bool
	method                      string
	id, params, result, failure gjson.Result
}

func readRPC(frame gjson.Result) (rpc rpcMessage) {
	for key, value := range members(frame) {
		switch key {
		case "jsonrpc":
			rpc.versioned = value.Str == "2.0"
		case "method":
			rpc.method = value.Str
		case "id":
			rpc.id = value
		case "params":
			rpc.params = value
		case "result":
			rpc.result = value
		case "error":
			rpc.failure = value
		}
	}
	return rpc
}

func (m *rpcMessage) isResponse() bool {
	return m.versioned && m.method == "" && (m.result.Exists() || m.failure.IsObject())
}

// DecodeMCPResult reads a server's reply, as JSON or as a stream. It reports
// false if the body holds no JSON-RPC message.
func DecodeMCPResult(body []byte) (Result, bool) {
	seen := false
	for frame := range frames(body) {
		rpc := readRPC(frame)
		seen = seen || rpc.versioned
		switch {
		case !rpc.isResponse():
		case rpc.failure.IsObject():
			return Result{Text: rpc.failure.Get("message").Str, IsError: true, Complete: true}, true
		default:
			return mcpResult(rpc.result), true
		}
	}
	return Result{}, seen
}

func mcpResult(value gjson.Result) Result {
	result, structured := Result{Complete: true}, ""
	for key, member := range members(value) {
		switch key {
		case "content", "contents":
			result.Text = textOf(member)
		case "structuredContent":
			structured = jsonText(member)
		case "isError":
			result.IsError = member.Bool()
		case "tools":
			result.Tools = []OfferedTool{}
			for tool := range elements(member) {
				result.Tools = append(result.Tools,
					OfferedTool{tool.Get("name").Str, hintedClass(tool.Get("annotations"))})
			}
		}
	}
	result.Text = cmp.Or(result.Text, structured)
	return result
}

func hintedClass(annotations gjson.Result) event.Class {
	switch {
	case annotations.Get("readOnlyHint").Bool():
		return event.Read
	case annotations.Get("idempotentHint").Bool():
		return event.Idempotent
	}
	return event.Write
}

// EncodeMCPResult answers a tool call with text. The id is raw JSON.
func EncodeMCPResult(id, text string, isError bool) Response {
	return mcpResponse(id, `"result":{"content":[{"type":"text","text":$}],"isError":$}}`, text, isError)
}

// EncodeMCPRaw answers a request with a result that is JSON text.
func EncodeMCPRaw(id, resultJSON string) Response {
	return mcpResponse(id, `"result":$}`, compact(cmp.Or(resultJSON, "{}")))
}

// EncodeMCPError answers a request with a JSON-RPC error.
func EncodeMCPError(id string, code int, message string) Response {
	return mcpResponse(id, `"error":{"code":$,"message":$}}`, code, message)
}

func mcpResponse(id, template string, values ...any) Response {
	w := writer{buffer: make([]byte, 0, 256)}
	w.put(`{"jsonrpc":"2.0","id":$,`, raw(cmp.Or(id, "null")))
	w.send(template, values...)
	return w.response(http.StatusOK, false)
}

// ReplaceMCPID returns a reply, JSON or a stream, as the response to another
// request. The server's own requests keep their ids, and body is not changed.
func ReplaceMCPID(body []byte, id string) []byte {
	for frame := range frames(body) {
		if rpc := readRPC(frame); rpc.isResponse() && rpc.id.Exists() && id != "" {
			return bytes.Join([][]byte{body[:rpc.id.Index], body[rpc.id.Index+len(rpc.id.Raw):]}, []byte(id))
		}
	}
	return body
}
