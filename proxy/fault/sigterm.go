package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

var sigterm = &Fault{
	Name: "sigterm", Layer: Orchestration, On: anywhere, Span: Momentary,
	Traits:   Restarts,
	Summary:  "SIGTERM during the call, SIGKILL if it is ignored; then a restart",
	Defaults: Params{When: After},
	Apply: func(h *Hit) *event.Reply {
		reply := h.reach("the agent got SIGTERM")
		h.Process().Terminate()
		// The signal must win the race with the reply, on any machine.
		h.Hold(time.Second)
		return reply
	},
}
