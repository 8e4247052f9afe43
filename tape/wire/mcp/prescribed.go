package mcp

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// Prescribed returns the response that the protocol itself fixes, or else no
// status. Offered names the tools that the server listed, and is nil if that is unknown.
func Prescribed(r *event.Request, offered []string) (status int, body []byte) {
	message, isMessage := Decode(r.Body)
	switch {
	case r.Class == event.Listen || !isMessage:
		return http.StatusMethodNotAllowed, nil
	case !message.IsRequest():
		return http.StatusAccepted, nil
	case message.Method == "ping", message.Method == "tasks/cancel" && message.isStateless():
		return http.StatusOK, message.respond("{}")
	case message.Method == "tasks/cancel":
		const moment = `"2026-01-01T00:00:00Z"` // a run must not depend on the clock
		return http.StatusOK, message.respond(`{"taskId":` + quote(message.params.Get("taskId").Str) +
			`,"status":"cancelled","ttl":null,"createdAt":` + moment + `,"lastUpdatedAt":` + moment + `}`)
	case message.Method == "tools/call" && offered != nil && !slices.Contains(offered, message.Tool()):
		return http.StatusOK, failure(message.ID, invalidParams, "Unknown tool: "+message.Tool())
	}
	return 0, nil
}

// Objection returns the body of the 400 with which a server that accepted the
// recorded request would refuse this one, or nil.
func Objection(r, recorded *event.Request) []byte {
	message, _ := Decode(r.Body)
	earlier, _ := Decode(recorded.Body)
	switch {
	case !message.IsRequest() || !earlier.isStateless():
		return nil
	case message.Method == "initialize":
		// A client falls back to this when its discovery fails. The refusal sends it back there.
		data := `{"supported":[` + quote(earlier.version()) + `],"requested":` +
			quote(message.params.Get("protocolVersion").Str) + `}`
		refusal := failure(message.ID, unsupportedVersion, "Unsupported protocol version")
		return []byte(set(string(refusal), "error.data", data))
	case !message.isStateless():
		return failure(message.ID, invalidParams, "params._meta lacks the protocol version")
	}
	if header := mismatchedHeader(r, &message); header != "" && mismatchedHeader(recorded, &earlier) == "" {
		return failure(message.ID, headerMismatch, "the header "+header+" does not match the body")
	}
	return nil
}

// mismatchedHeader checks the headers that repeat parts of a stateless request.
func mismatchedHeader(r *event.Request, message *Message) string {
	name := message.Tool()
	switch message.Method {
	case "prompts/get":
		name = message.params.Get("name").Str
	case "resources/read":
		name = message.params.Get("uri").Str
	}
	switch sent := r.Header.Get("Mcp-Name"); {
	case r.Header.Get(versionHeader) != message.version():
		return versionHeader
	case r.Header.Get("Mcp-Method") != message.Method:
		return "Mcp-Method"
	case name != "" && sent != name && strings.TrimSpace(sent) != encodedHeader(name):
		return "Mcp-Name"
	}
	return ""
}

// encodedHeader is the form of a value that is not plain ASCII.
func encodedHeader(value string) string {
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(value)) + "?="
}
