package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

var lateCommit = &Fault{
	Name: "late-commit", Layer: Tool, On: []Role{OnWrite}, Hows: []string{"504", "silence"}, Span: Momentary,
	Traits: LeavesInDoubt, Leaves: event.WriteInFlight,
	Summary:  "the agent is left without a result, and the write is applied a delay after it gave up; until then its key gets a 409",
	Defaults: Params{Delay: 5 * time.Second},
	Fits:     losable,
	Apply: func(h *Hit) *event.Reply {
		h.ForwardLater(h.Delay)
		return lost(h, "; the write is still on its way")
	},
}
