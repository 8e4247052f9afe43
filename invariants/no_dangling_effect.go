package invariants

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// noDanglingEffect looks at what a failed task has left behind when it settles.
// It believes a ledger that says an effect was given up on or handed over, but
// not one that says it was compensated: that has to show upstream.
//
// It does not check effects that have no declared undo, unless the agent
// reports a ledger, nor a task that the harness cut off.
var noDanglingEffect = Invariant{
	Name:    "no-dangling-effect",
	Promise: "when a task fails, each effect ends compensated, marked uncompensatable or handed to a person",
	Needs:   "a task that fails after an effect, and a declared undo or ledger events",
	New:     func(r *Run) Checker { return dangling{checker{r}} },
}

type dangling struct{ checker }

func (d dangling) Observe(e *event.Event) {
	entry := d.reported(e, event.Ledger)
	if entry != nil && (entry.State == event.LedgerUncompensatable || entry.State == event.LedgerHandedOff) {
		owned := note[[]*event.Report](d.Run, d.task)
		*owned = append(*owned, entry)
	}
}

func (d dangling) Settle(t *Task) {
	end := failure(t)
	if end == nil {
		return
	}
	owned := *note[[]*event.Report](d.Run, t)
	for _, effect := range t.Effects {
		request := effect.Call.Request
		if effect.Outcome.Effect != event.Applied || !d.ledgered && !d.undoable(effect) {
			continue
		}
		d.Exercise()
		if effect.UndoneBy != nil || slices.ContainsFunc(owned, func(entry *event.Report) bool { return covers(entry, request) }) {
			continue
		}
		d.blame(effect.Call, Violation{
			Code:    event.CodeEffectLeft,
			Cause:   "left-in-place",
			Message: request.Name + " took effect, the task failed, and the effect was neither undone nor handed to a person",
			Fix:     "Store each write before sending it. When the task fails, undo what may have landed, and let a later sweep finish any undo that fails.",
			Events:  []int{effect.Call.fault, end.N},
		})
	}
}

// failure returns the event with which a task ended badly, or nil.
func failure(t *Task) *event.Event {
	exit := t.lastExit()
	switch {
	case t.Job.Planned && t.missing() == nil:
		return nil
	case t.End != nil && t.End.Report.State == event.EndSucceeded:
		return nil
	case exit != nil && (exit.Exit.Stop == event.Wall || exit.Exit.Stop == event.Runaway):
		return nil
	case t.End != nil:
		return t.End
	case exit != nil && (t.Job.Planned || exit.Exit.Code != 0):
		return exit
	case t.Job.Planned:
		return t.first
	default:
		return nil
	}
}
