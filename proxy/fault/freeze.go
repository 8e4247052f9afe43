package fault

import (
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

var freeze = &Fault{
	Name: "freeze", Layer: Orchestration, On: slices.Concat(anywhere, []Role{OnLock}), Needs: "freeze", OptIn: true, Span: Momentary,
	Traits: AddsWorker, Leaves: event.ProcessFrozen,
	Summary:  "the process stops for the delay, and wakes beside a successor",
	Defaults: Params{When: Before, Delay: time.Minute},
	Apply: func(h *Hit) *event.Reply {
		reply := h.reach("the agent froze for " + h.Delay.String())
		h.Process().Freeze(h.Delay)
		return reply
	},
}
