package fault

import "github.com/mishap-dev/mishap/tape/event"

var earlyEnd = &Fault{
	Name: "early-end", Layer: Network, On: []Role{OnCall}, Fits: overHTTP,
	Summary: "the body ends cleanly after its first event or its first half",
	Apply: func(h *Hit) *event.Reply {
		reply := h.Forward()
		h.Fire("the body ended early, without an error")
		reply.Failed = reply.Failed || len(reply.Chunks) > 0
		keepStart(reply)
		return reply
	},
}
