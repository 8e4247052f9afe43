package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

var redeliver = &Fault{
	Name: "redeliver", Layer: Orchestration, On: anywhere, Needs: "redeliver", OptIn: true, Span: Momentary,
	Traits:   AddsWorker,
	Summary:  "the queue hands the same task to a second worker, after the delay",
	Defaults: Params{When: After, Delay: time.Millisecond},
	Apply: func(h *Hit) *event.Reply {
		reply := h.reach("the task was delivered again")
		h.Process().Redeliver(h.Delay)
		return reply
	},
}
