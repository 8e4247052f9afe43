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
	New:     func(r *Run) Checker { return final{checker{r}} },
}

type final struct{ checker }

const loadStateFirst = "Load the task's state before doing anything, and return the stored result if it has ended."

func (f final) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindStart:
		for t := range f.process.tasks {
			if t.End != nil && !t.voided {
				f.Exercise()
			}
		}
	case f.task == nil || f.task.End == nil:
	case e.Kind == event.KindRequest:
		f.request(f.call, f.task.End)
	case f.reported(e, event.End) != nil:
		f.ended(e, f.task.End)
	}
}

func (f final) request(c *Call, end *event.Event) {
	undoesSuccess := c.Request.Class == event.Undo && end.Report.State == event.EndSucceeded
	// A start that began after the end has no call on its way.
	if !c.forward() && !undoesSuccess || c.visit.began <= end.At && f.onItsWay(c, end.At) {
		return
	}
	f.blame(c, Violation{
		Subject: end.Report.State,
		Code:    event.CodeCallAfterEnd,
		Cause:   "call-after-end",
		Message: fmt.Sprintf("%s was sent after the task had ended as %s", c.label(), end.Report.State),
		Fix:     loadStateFirst,
		Events:  []int{end.N},
	})
}

func (f final) ended(e, first *event.Event) {
	if f.process != nil && f.task.runningBeside(f.process) {
		f.Exercise()
	}
	if was, is := first.Report.State, e.Report.State; (was == event.EndSucceeded) != (is == event.EndSucceeded) {
		f.Violate(Violation{
			Subject: was,
			Code:    event.CodeEndedAgain,
			Cause:   "ended-again",
			Message: fmt.Sprintf("the task ended as %s, and then again as %s", was, is),
			Fix:     loadStateFirst,
			Task:    f.task.Name,
			Events:  []int{first.N, e.N},
		})
	}
}
