package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// rpcError sends only the code for an internal error. Any other would say that nothing was done.
var rpcError = &Fault{
	Name: "rpc-error", Layer: Tool, On: []Role{OnWrite, OnUndo}, Span: Momentary, Traits: LeavesInDoubt,
	Summary: "the write is applied, and the answer is an internal error of MCP, JSON-RPC or GraphQL, inside a 200",
	Lacking: "a write over MCP, JSON-RPC or GraphQL",
	Fits: func(request *event.Request, _ Params) bool {
		return request.Wire == mcp.Wire || dialectOf(request) != plainHTTP
	},
	Apply: func(h *Hit) *event.Reply {
		const message = "Internal error"
		h.Forward()
		h.Fire("the agent saw an internal error inside a 200")
		request := h.Call.Request
		protocol := wire.ProtocolOf(request)
		if request.Wire == mcp.Wire {
			return encoded(protocol.Refuse(request, message))
		}
		body := `{"jsonrpc":"2.0","id":null,"error":{"code":-32603,"message":"` + message + `"}}`
		if dialectOf(request) == graphQL {
			body = `{"errors":[{"message":"` + message + `","extensions":{"code":"INTERNAL_SERVER_ERROR"}}],"data":null}`
		}
		reply := plain(http.StatusOK, "application/json", body)
		reply.Chunks = protocol.Readdress(request, reply)
		return reply
	},
}
