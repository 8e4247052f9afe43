package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var malformedResult = &Fault{
	Name: "malformed-result", Layer: Tool, On: []Role{OnTool},
	Summary: "the tool does its work, and its result does not parse",
	Apply: func(h *Hit) *event.Reply {
		reply := h.rewriteResult("the result did not parse", func(result string) string {
			return "Warning: upstream cache is stale\n" + firstHalf(result)
		})
		if request := h.Call.Request; request.Wire != "" {
			if result := wire.ResultOf(request, reply); result.Complete && !result.IsError {
				// A new envelope, so that no sound copy of the result is left in it.
				reply = encoded(wire.ProtocolOf(request).Answer(request, http.StatusOK, result.Text))
			}
		}
		reply.Failed = true
		return reply
	},
}
