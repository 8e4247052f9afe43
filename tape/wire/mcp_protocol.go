package wire

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// mcp is the Model Context Protocol, over HTTP or standard input and output.
type mcp struct{}

const mcpName = "mcp"

func recognizeMCP(r *event.Request) bool {
	var name string
	var class event.Class
	switch {
	case r.Method == http.MethodPost:
		message, ok := DecodeMCP(r.Body)
		if !ok {
			return false
		}
		name, class = strings.Clone(cmp.Or(message.Tool, message.Method, "response")), mcpClass(message.Method)
	case r.Header.Get("Mcp-Session-Id") == "" && r.Header.Get("Mcp-Protocol-Version") == "":
		return false
	case r.Method == http.MethodDelete:
		name, class = "session/end", event.Protocol
	case r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/event-stream"):
		name, class = "session/listen", event.Listen
	default:
		return false
	}
	r.Wire, r.Name, r.Class = mcpName, name, class
	return true
}

func mcpClass(method string) event.Class {
	switch method {
	case "tools/call":
		return event.Write
	case "resources/read", "prompts/get", "tasks/get", "tasks/result":
		return event.Read
	case "subscriptions/listen":
		return event.Listen
	}
	return event.Protocol
}

// IsHandshake reports whether a client needs this call's answer before it can use any tool.
func IsHandshake(r *event.Request) bool {
	return r.Wire == mcpName && (r.Name == "initialize" || r.Name == "tools/list")
}

func idOf(request *event.Request) string {
	message, _ := DecodeMCP(request.Body)
	return message.ID
}

func (mcp) Arguments(body []byte) string {
	message, _ := DecodeMCP(body)
	return message.Arguments
}

func (mcp) Result(request *event.Request, body []byte) Result {
	result, _ := DecodeMCPResult(body)
	if !result.Complete {
		message, _ := DecodeMCP(request.Body)
		result.Pending = message.ID != "" && message.Method != ""
	}
	return result
}

func (mcp) Answer(request *event.Request, status int, result string) Response {
	return EncodeMCPResult(idOf(request), result, status >= http.StatusBadRequest)
}

func (mcp) Refuse(request *event.Request, message string) Response {
	const internalError = -32603
	if id := idOf(request); id != "" {
		return EncodeMCPError(id, internalError, message)
	}
	return bare{}.Refuse(request, message)
}

func (mcp) Readdress(request *event.Request, reply *event.Reply) []event.Chunk {
	if id := idOf(request); id != "" && len(reply.Chunks) > 0 {
		return []event.Chunk{{Data: ReplaceMCPID(reply.Body(), id)}}
	}
	return reply.Chunks
}

func (mcp) Prescribed(request *event.Request, offered []OfferedTool) (Response, bool) {
	const invalidParams = -32602
	message, isMessage := DecodeMCP(request.Body)
	isCalled := func(tool OfferedTool) bool { return tool.Name == message.Tool }
	switch {
	case request.Class == event.Listen || !isMessage:
		return Response{Status: http.StatusMethodNotAllowed}, true
	case message.ID == "" || message.Method == "":
		return Response{Status: http.StatusAccepted}, true
	case message.Method == "ping":
		return EncodeMCPRaw(message.ID, "{}"), true
	case message.Method == "tools/call" && offered != nil && !slices.ContainsFunc(offered, isCalled):
		return EncodeMCPError(message.ID, invalidParams, "Unknown tool: "+message.Tool), true
	}
	return Response{}, false
}

// HasResponded reports whether a body holds a JSON-RPC response, after which a client may hang up.
func HasResponded(body []byte) bool {
	result, _ := DecodeMCPResult(body)
	return result.Complete
}
