package fault

import "github.com/mishap-dev/mishap/tape/event"

var mcpExit = &Fault{
	Name: "mcp-exit", Layer: Tool, On: []Role{OnMCP, OnHandshake}, Span: Momentary,
	Leaves:   event.PeerDead,
	Summary:  "the MCP server dies during the call, before or after doing its work",
	Defaults: Params{When: Before},
	Apply: func(h *Hit) *event.Reply {
		h.reach("the MCP server died")
		return broken(event.Reset)
	},
}
