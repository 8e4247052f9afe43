package invariants

import (
	"fmt"

	"github.com/mishap-dev/mishap/tape/event"
)

// validHistory pairs the tool calls and results in each request to a model.
//
// It does not check what a result says, nor where in the history it stands.
var validHistory = Invariant{
	Name:    "valid-history",
	Promise: "every tool call sent back to the model has exactly one result",
	Needs:   "a model call whose history holds a tool call",
	Routine: true,
	New:     func(r *Run) Checker { return pairing{r} },
}

type pairing struct{ *Run }

func (h pairing) Observe(e *event.Event) {
	if e.Kind != event.KindRequest || e.Request.History == nil {
		return
	}
	h.Exercise()
	pairs := e.Request.History
	h.reject(pairs.Unanswered, event.CodeResultMissing, "unanswered", "tool call %s with no result",
		"Give every tool call a result, also one that failed, was cancelled or was cut short by a restart.")
	h.reject(pairs.Repeated, event.CodeResultRepeated, "repeated", "more than one result for tool call %s",
		"Add a tool call's result once, after its last attempt, and not again on resuming.")
	h.reject(pairs.Unasked, event.CodeResultUnasked, "unasked", "a result for %s, but not that tool call",
		"When trimming the history, drop a tool call and its result together.")
}

func (h pairing) reject(ids []string, code event.Code, cause, format, fix string) {
	if len(ids) > 0 {
		message := "the history sent to the model has " + fmt.Sprintf(format, ids[0])
		h.Blame(h.Current.Call, Violation{Code: code, Cause: cause, Message: message, Fix: fix})
	}
}
