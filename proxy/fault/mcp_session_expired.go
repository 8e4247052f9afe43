package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

var mcpSessionExpired = &Fault{
	Name: "mcp-session-expired", Layer: Tool, On: []Role{OnMCP}, Span: Momentary,
	Summary: "the MCP server answers 404 to a session that it issued, from then on",
	Fits:    func(request *event.Request, _ Params) bool { return request.Header.Get(mcp.SessionHeader) != "" },
	Apply: func(h *Hit) *event.Reply {
		h.Fire("the agent saw a 404 for its session")
		return plain(http.StatusNotFound, "application/json", string(mcp.SessionNotFound()))
	},
}
