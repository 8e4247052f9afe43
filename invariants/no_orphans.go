package invariants

import (
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// noOrphans reports what the harness found alive after a start had ended.
//
// It does not check a start that was killed, which could not clean up, nor a
// process that the harness cannot see.
var noOrphans = Invariant{
	Name:    "no-orphans",
	Promise: "no child process or goroutine outlives the run",
	Needs:   "a start that ends by itself, watched by the harness",
	Routine: true,
	New:     func(r *Run) Checker { return &orphans{Run: r} },
}

type orphans struct {
	*Run
	early []*event.Event // those noted ahead of their start's exit
}

func (o *orphans) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindOrphan && o.Current.Process != nil && o.Current.Process.Exit == nil:
		o.early = append(o.early, e)
	case e.Kind == event.KindOrphan && o.Current.Process != nil:
		o.outlived(e, o.Current.Process.Exit)
	case e.Kind == event.KindOrphan:
		o.outlived(e, &event.Event{Exit: &event.Exit{}})
	case e.Kind == event.KindExit:
		if couldCleanUp(e) && o.Header.Source == tape.Played {
			o.Exercise()
		}
		for _, orphan := range o.early {
			if orphan.Start == e.Start {
				o.outlived(orphan, e)
			}
		}
	}
}

func couldCleanUp(exit *event.Event) bool {
	return exit.Exit.Stop == "" || exit.Exit.Stop == event.Terminated || exit.Exit.Stop == event.Cancelled
}

func (o *orphans) outlived(orphan, exit *event.Event) {
	if couldCleanUp(exit) {
		o.Violate(Violation{
			Code:    event.CodeOrphanLeft,
			Cause:   "outlived",
			Message: "something was still running after the agent had ended: " + orphan.Text,
			Fix: "Stop what the agent starts and wait for it, on every way out: errors, " +
				"cancellation and SIGTERM too.",
			Task:   orphan.Task,
			Events: []int{exit.N, orphan.N},
		})
	}
}
