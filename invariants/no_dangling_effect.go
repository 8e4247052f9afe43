package invariants

import (
	"github.com/mishap-dev/mishap/tape/event"
)

// noDanglingEffect looks at what a failed task has left behind when it settles.
// It believes a ledger that says an effect was given up on or handed over, but
// not one that says it was compensated: that has to show upstream.
//
// It does not check effects that have no declared undo, unless the agent
// reports a ledger, nor a task that the harness cut off, nor one that failed
// with every effect of its plan in place: there is nothing to undo.
var noDanglingEffect = Invariant{
	Name:    "no-dangling-effect",
	Promise: "when a task fails, each effect ends compensated, marked uncompensatable or handed to a person",
	Needs:   "a task that fails after an effect, and a declared undo or ledger events",
	New:     func(r *Run) Checker { return dangling{r} },
}

type dangling struct{ *Run }

func (dangling) Observe(*event.Event) {}

func (d dangling) Settle(t *Task) {
	end := t.Failure()
	if end == nil {
		return
	}
	for _, effect := range t.Effects {
		request := effect.Call.Request
		if !d.MustResolve(effect) {
			continue
		}
		d.Exercise()
		if effect.Resolved() {
			continue
		}
		d.Blame(effect.Call, Violation{
			Code:  event.CodeEffectLeft,
			Cause: "left-in-place",
			Message: request.Name + " took effect, the task failed, " +
				"and the effect was neither undone nor handed to a person",
			Fix: "Store each write before sending it. When the task fails, undo what may have landed, " +
				"and let a later sweep finish any undo that fails.",
			Events: []int{effect.Call.Fault, end.N},
		})
	}
}
