package fault

import "github.com/mishap-dev/mishap/tape/event"

var reset = &Fault{
	Name: "reset", Layer: Network, On: []Role{OnCall}, Fits: overHTTP,
	Summary: "the connection is reset inside the body",
	Apply: func(h *Hit) *event.Reply {
		reply := h.Forward()
		h.Fire("the agent saw the body begin, then a reset")
		keepStart(reply)
		reply.End = event.Reset
		return reply
	},
}
