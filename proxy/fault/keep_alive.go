package fault

import (
	"net/http"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// keepAlive spares plain HTTP tools: only models' gateways and MCP servers are known to do this.
var keepAlive = &Fault{
	Name: "keep-alive", Layer: Network, On: []Role{OnModel, OnMCP},
	Summary:  "the reply never comes, but a comment, a ping, MCP progress or whitespace does, after each delay",
	Defaults: Params{Delay: 2 * time.Second},
	Lacking:  "a wire that has keep-alives, or an MCP call that asks for progress",
	Fits: func(request *event.Request, _ Params) bool {
		if request.Wire == mcp.Wire {
			return mcp.KeepAlive(request, 1) != nil
		}
		return request.Wire != "bedrock" || !request.Stream // its frames have no such thing
	},
	Apply: func(h *Hit) *event.Reply {
		request := h.Call.Request
		if request.Wire == mcp.Wire {
			h.Fire("only keep-alives came; the tool did nothing")
			h.KeepAlive(h.Delay, func(n int) []byte { return mcp.KeepAlive(request, n) })
			return &event.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {mcp.EventStream}}, End: silent}
		}
		reply := h.Forward()
		if reply.Status != http.StatusOK {
			return reply
		}
		h.Fire("only keep-alives came")
		filler := "\n"
		if events := wire.Chunks(reply.Header, reply.Body()); wire.IsEventStream(reply.Header) {
			// The first event is the model's opening, unless it is also its last.
			reply.Chunks, filler = events[:min(max(len(events)-1, 0), 1)], idleEvent(request.Wire)
		} else {
			reply.Chunks = nil
		}
		h.KeepAlive(h.Delay, func(int) []byte { return []byte(filler) })
		reply.End = silent
		return reply
	},
}

// idleEvent is what a model's stream carries while there is nothing to say.
func idleEvent(wireName string) string {
	switch {
	case wireName == "anthropic":
		return "event: ping\ndata: {\"type\": \"ping\"}\n\n"
	case strings.HasPrefix(wireName, "gemini"):
		return "\n" // Google's SDKs take a comment for a broken answer
	}
	return ": keep-alive\n\n"
}
