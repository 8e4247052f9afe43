package mcp

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// The protocol's name on a tape, and the names that its transports use.
const (
	Wire          = "mcp"
	StdioScheme   = "stdio" // of the calls to a server on standard input and output
	SessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
)

var versions = []string{"2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}

// classes has every request that a client may send. A tool's annotations may correct its class.
var classes = map[string]event.Class{
	"tools/call": event.Write,

	"resources/read": event.Read, "prompts/get": event.Read, "tasks/get": event.Read, "tasks/result": event.Read,

	"subscriptions/listen": event.Listen,

	"initialize": event.Protocol, "server/discover": event.Protocol, "ping": event.Protocol,
	"tools/list": event.Protocol, "prompts/list": event.Protocol, "resources/list": event.Protocol,
	"resources/templates/list": event.Protocol, "resources/subscribe": event.Protocol,
	"resources/unsubscribe": event.Protocol, "completion/complete": event.Protocol, "logging/setLevel": event.Protocol,
	"tasks/list": event.Protocol, "tasks/update": event.Protocol, "tasks/cancel": event.Protocol,
}

// Recognize sets the wire, name and class of a request that is MCP, and reports whether it is.
func Recognize(r *event.Request) bool {
	var name string
	class := event.Protocol
	switch {
	case r.Method == http.MethodPost:
		if name, class = describe(r); name == "" {
			return false
		}
	case !declaresMCP(r):
		return false
	case r.Method == http.MethodDelete:
		name = "session/end"
	case AsksForStream(r):
		Listening(r)
		return true
	default:
		return false
	}
	r.Wire, r.Name, r.Class = Wire, strings.Clone(name), class
	return true
}

// describe gives no name to other JSON-RPC.
func describe(r *event.Request) (name string, class event.Class) {
	message, ok := Decode(r.Body)
	class, known := classes[message.Method]
	switch {
	case !ok && declaresMCP(r) && isBatch(r.Body):
		return "batch", event.Protocol
	case !ok:
		return "", ""
	case message.IsResponse():
		return "response", event.Protocol
	case known && unknownVersion(r, &message) == "":
		return cmp.Or(message.Tool(), message.Method), class
	case declaresMCP(r) || message.isStateless() || strings.HasPrefix(message.Method, "notifications/"):
		return message.Method, event.Protocol
	}
	return "", ""
}

func isBatch(body []byte) bool { return gjson.GetBytes(body, "0.jsonrpc").Exists() }

func declaresMCP(r *event.Request) bool {
	return r.Header.Get(SessionHeader) != "" || r.Header.Get(versionHeader) != "" || OverStdio(r)
}

// OverStdio reports whether a request goes to a server on standard input and output.
func OverStdio(r *event.Request) bool { return strings.HasPrefix(r.URL, StdioScheme+":") }

// AsksForStream reports whether a request is a GET for server-sent events.
func AsksForStream(r *event.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), EventStream)
}

// Listening describes a GET as the stream on which a client listens to its server.
func Listening(r *event.Request) { r.Wire, r.Name, r.Class = Wire, "session/listen", event.Listen }

// IsHandshake reports whether a client needs this call's answer before it can use any tool.
func IsHandshake(r *event.Request) bool {
	return r.Wire == Wire && (Opens(r) || r.Name == "tools/list")
}

// Opens reports whether a described request is the first that a client sends.
func Opens(r *event.Request) bool {
	return r.Class == event.Protocol && (r.Name == "initialize" || r.Name == "server/discover")
}

// NeedsSession reports whether a server that keeps sessions wants this request to name one.
func NeedsSession(r *event.Request) bool {
	message, _ := Decode(r.Body)
	return message.IsRequest() && !Opens(r) && !message.isStateless()
}

// Unsupported names what mishap does not understand in a request, or in the reply that it has for it.
func Unsupported(r *event.Request, reply []byte) string {
	message, ok := Decode(r.Body)
	version := unknownVersion(r, &message)
	if message.Method == "initialize" {
		// On stdio, only this reply shows which revision is spoken.
		if agreed, _ := responseIn(reply); !slices.Contains(versions, agreed.result.Get("protocolVersion").Str) {
			version = agreed.result.Get("protocolVersion").Str
		}
	}
	switch {
	case !ok && isBatch(r.Body):
		return "a batch of MCP messages"
	case version != "":
		return "MCP version " + version
	case message.IsRequest() && classes[message.Method] == "":
		return "the MCP method " + message.Method
	}
	return ""
}

// unknownVersion lets a client propose any revision: the server's answer says which is spoken.
func unknownVersion(r *event.Request, message *Message) string {
	version := cmp.Or(message.version(), r.Header.Get(versionHeader))
	if slices.Contains(versions, version) || message.Method == "initialize" || message.Method == "server/discover" {
		return ""
	}
	return version
}
