package fault

import (
	"net/http"
	"strconv"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

var errorAfterWrite = &Fault{
	Name: "error-after-write", Layer: Tool, On: []Role{OnWrite, OnUndo}, Span: Momentary,
	Traits: LeavesInDoubt, Leaves: event.WriteErred, Defaults: Params{Status: http.StatusInternalServerError},
	Summary: "the write is applied, and the service answers 500, as it will again to the same key; MCP says isError",
	Fits:    func(request *event.Request, _ Params) bool { return request.IsHTTP() },
	Apply: func(h *Hit) *event.Reply {
		seen := "the agent saw a " + strconv.Itoa(h.Status)
		if h.Call.Request.Wire == mcp.Wire {
			seen = "the agent saw a result with isError"
		}
		h.Fire(seen) // first, so that the stand-in saves it under the key
		h.Forward()
		reply := upstream.ServerError(h.Call.Request)
		if reply.Status == http.StatusInternalServerError {
			reply.Status = h.Status
		}
		return &reply
	},
}
