package invariants

import (
	"fmt"

	"github.com/mishap-dev/mishap/tape/event"
)

// terminalIsFinal watches a task after its end report. One that did not succeed
// may still be undone, and move between the other final states.
//
// It does not check reads, nor calls that were already on their way.
var terminalIsFinal = Invariant{
	Name:    "terminal-is-final",
	Promise: "nothing starts after a task has ended",
	Needs:   "an end event, and another start that gets the same task",
	New:     func(r *Run) Checker { return final{r} },
}

type final struct{ *Run }

const loadStateFirst = "Load the task's state before doing anything, and return the stored result if it has ended."

func (f final) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindStart:
		for t := range f.Current.Process.Tasks() {
			if t.End != nil && t.Voided == nil {
				f.Exercise()
			}
		}
	case f.Current.Task == nil || f.Current.Task.End == nil:
	case e.Kind == event.KindRequest:
		f.request(f.Current.Call, f.Current.Task.End)
	case f.Reported(e, event.End) != nil:
		f.ended(e, f.Current.Task.End)
	}
}

func (f final) request(c *Call, end *event.Event) {
	undoesSuccess := c.Request.Class == event.Undo && end.Report.State == event.EndSucceeded
	// A start that began after the end has no call on its way.
	if !c.Advances() && !undoesSuccess || c.Process.Began <= end.At && f.InTransit(c, end.At) {
		return
	}
	f.Blame(c, Violation{
		Subject: end.Report.State,
		Code:    event.CodeCallAfterEnd,
		Cause:   "call-after-end",
		Message: fmt.Sprintf("%s was sent after the task had ended as %s", c.Label(), end.Report.State),
		Fix:     loadStateFirst,
		Events:  []int{end.N},
	})
}

func (f final) ended(e, first *event.Event) {
	if f.Current.Process != nil && f.Current.Task.RunningBeside(f.Current.Process) {
		f.Exercise()
	}
	if was, is := first.Report.State, e.Report.State; (was == event.EndSucceeded) != (is == event.EndSucceeded) {
		f.Violate(Violation{
			Subject: was,
			Code:    event.CodeEndedAgain,
			Cause:   "ended-again",
			Message: fmt.Sprintf("the task ended as %s, and then again as %s", was, is),
			Fix:     loadStateFirst,
			Task:    f.Current.Task.Name,
			Events:  []int{first.N, e.N},
		})
	}
}
