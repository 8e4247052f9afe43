package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

var stall = &Fault{
	Name: "stall", Layer: Network, On: []Role{OnCall}, Fits: overHTTP,
	Summary: "the body goes silent after its first event or its first half",
	Apply: func(h *Hit) *event.Reply {
		reply := h.Forward()
		h.Fire("the body began, then went silent")
		keepStart(reply)
		reply.End = silent
		if reply.Status == http.StatusNoContent {
			reply.Status = 0 // it has no body to stall in
		}
		return reply
	},
}
