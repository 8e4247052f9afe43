package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var mcpSessionExpired = &Fault{
	Name: "mcp-session-expired", Layer: Tool, On: []Role{OnMCP}, Span: Momentary,
	Summary: "the MCP server answers 404 to a session that it issued",
	Fits:    func(request *event.Request, _ Params) bool { return request.Header.Get("Mcp-Session-Id") != "" },
	Apply: func(h *Hit) *event.Reply {
		const sessionNotFound = -32001
		h.Fire("the agent saw a 404 for its session")
		reply := encoded(wire.EncodeMCPError("null", sessionNotFound, "Session not found"))
		reply.Status = http.StatusNotFound
		return reply
	},
}
