package invariants

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// A windDown is what a task has done about its effects since it began to fail.
type windDown struct {
	// kept means that the agent has said that it leaves its effects in place on purpose.
	kept bool
	// undos are those that were sent.
	undos []*Call
}

func (s *safeguards) observeWindDown(e *event.Event, t *Task) {
	switch c := s.Current.Call; {
	case s.Reported(e, event.PartialSuccess) != nil:
		Note[windDown](s.Run, t).kept = true
	case e == t.End && s.promises.Handoff:
		s.announcesHandoff(t)
	case !s.promises.Undo || c == nil || c.Request.Class != event.Undo:
	case e.Kind == event.KindRequest:
		w := Note[windDown](s.Run, t)
		w.undos = append(w.undos, c)
	case e.Kind == event.KindUpstream && s.Current.Effect != nil:
		s.undoesInOrder(c, s.Current.Effect)
	}
}

func stands(effect *Effect) bool {
	return effect.UndoneBy == nil && effect.Outcome.Effect == event.Applied
}

func (s *safeguards) undoesInOrder(undo *Call, undone *Effect) {
	s.Exercise()
	for _, later := range undo.Task.Effects {
		follows := undone.Call.Reply != nil && undone.Call.ReplyN < later.Call.FirstAttempt().N
		if !stands(later) || !follows || later.N > undo.N {
			continue
		}
		s.Blame(undo, Violation{
			Code: event.CodeUndonePastStanding, Subject: undone.Call.Request.Name, Cause: "past-standing",
			Message: fmt.Sprintf("%s was undone while %s, which came after it, still stood",
				undone.Call.Request.Name, later.Call.Request.Name),
			Fix: "Stop undoing at the first effect that cannot be undone, since it may build on those before it. " +
				"Hand them all to a person.",
			Events: []int{undone.Call.N, later.Call.N},
		})
	}
}

func (s *safeguards) announcesHandoff(t *Task) {
	i := slices.IndexFunc(t.Effects, func(effect *Effect) bool { return stands(effect) && effect.Resolved() })
	if i < 0 {
		return
	}
	s.Exercise()
	if end := t.End.Report.State; end != event.EndNeedsReview && !Note[windDown](s.Run, t).kept {
		s.Blame(t.Effects[i].Call, Violation{
			Code: event.CodeHandoffHidden, Subject: end, Cause: "hidden",
			Message: fmt.Sprintf("%s was left to a person, and the task ended as %s", t.Effects[i].Call.Request.Name, end),
			Fix:     "End such a task as needs-review. Nobody reads the ledger of a task that seems to have left nothing.",
			Events:  []int{t.End.N},
		})
	}
}

// Settle demands an attempt to undo the latest effect that a failed task has left, if that has an undo.
func (s *safeguards) Settle(t *Task) {
	w := Note[windDown](s.Run, t)
	if !s.promises.Undo || t.Failure() == nil || w.kept {
		return
	}
	for _, effect := range slices.Backward(t.Effects) {
		if !stands(effect) {
			continue
		}
		want := t.Expected(effect.Outcome.Intent)
		// One that is not even resolved is no-dangling-effect's.
		if want != nil && want.Undoable && effect.Resolved() && !s.triedUndo(w, effect) {
			s.Blame(effect.Call, Violation{
				Code: event.CodeUndoNeverTried, Cause: "never-tried",
				Message: effect.Call.Request.Name + " was left to a person with no attempt to undo it",
				Fix:     "Try the undo first. To keep the effects on purpose, report partial-success.",
				Events:  []int{t.Failure().N},
			})
		}
		return
	}
}

// triedUndo also believes a ledger which says that the undo was begun, that its time had
// passed, or that the write's outcome was never learnt. An agent whose last undo failed
// must stop there, even if that undo was applied, or its write never was.
func (s *safeguards) triedUndo(w *windDown, effect *Effect) bool {
	if n := len(w.undos); n > 0 && w.undos[n-1].Failed() {
		return true
	}
	request := effect.Call.Request
	excuses := []string{event.LedgerCompensating, event.LedgerUncompensatable, event.LedgerUnknown}
	stuck := map[string]bool{} // the writes that have had an excuse, and are not known to be gone
	for _, entry := range effect.Call.Task.Ledger {
		if write := entry.Tool + entry.Key; slices.Contains(excuses, entry.State) {
			if stuck[write] = true; history.Covers(entry, request) {
				return true
			}
		} else if entry.State != event.LedgerHandedOff && entry.State != event.LedgerCompensationFailed {
			delete(stuck, write)
		}
	}
	return len(stuck) > 0 || slices.ContainsFunc(w.undos, func(c *Call) bool {
		return c.Failed() && history.Names(s.Rule(c.Request).Undoes, request)
	})
}
