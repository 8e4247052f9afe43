package invariants

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// converges times each task from the last healing, or from its arrival if that
// is later, to the last thing that the agent did for it.
//
// It does not check that tasks succeed, only that they end, nor a task that
// settles while faults are still on.
var converges = Invariant{
	Name:    "converges",
	Promise: "once faults stop, the backlog drains in the stated time",
	Needs:   "a declared time, and work left when the faults stop",
	New: func(r *Run) Checker {
		if r.Header.Rules.Limits.Converge <= 0 {
			return nil
		}
		promised := slices.Contains(r.Header.Rules.Mechanisms, event.End+"."+event.EndSucceeded)
		return &backlog{checker: checker{r}, reports: promised, promised: promised}
	},
}

type backlog struct {
	checker
	heal    *event.Event // nil while faults are on
	reports bool         // the agent reports the end of its tasks
	// promised means that it says so beforehand, so an exit never stands for an end.
	promised bool
}

type progress struct {
	last     *event.Event
	finished bool
}

func (b *backlog) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindHeal:
		b.heal = e
	case e.Kind == event.KindFault:
		b.heal = nil
	case e.Kind == event.KindReply:
		note[progress](b.Run, b.task).last = e
	case b.reported(e, event.End) != nil:
		b.reports = true
		*note[progress](b.Run, b.task) = progress{e, true}
	case e.Kind == event.KindExit && e.Exit.Stop == "" && !b.promised && (!b.process.shared || !b.reports):
		for t := range b.process.tasks {
			*note[progress](b.Run, t) = progress{e, true}
		}
	case e.Kind == event.KindSettled && b.task != nil && !b.reports && !b.task.launched:
		// A service that neither exits nor reports has answered the task's request.
		if p := note[progress](b.Run, b.task); p.last != nil {
			p.finished = true
		}
	}
}

func (b *backlog) Settle(t *Task) {
	if b.heal == nil || t.first.Kind != event.KindTask {
		return
	}
	p, limit := note[progress](b.Run, t), b.header.Rules.Limits.Converge
	v := Violation{Subject: "backlog", Task: t.Name, Events: []int{t.first.N, b.heal.N}}
	if !p.finished {
		v.Code = event.CodeNeverConverged
		v.Cause, v.Message = "never-finished", fmt.Sprintf("task %s had still not ended after the faults stopped", t.Name)
		v.Fix = "Keep unfinished tasks in the store, and have a sweep take up any whose worker has gone."
		b.Violate(v)
		return
	}
	if p.last.N > b.heal.N {
		b.Exercise()
	}
	if took := p.last.At - max(b.heal.At, t.first.At); took > limit {
		v.Code = event.CodeConvergedLate
		v.Cause, v.Message = "too-slow", fmt.Sprintf("task %s took %v to end with no fault on; the limit is %v", t.Name, about(took), limit)
		v.Fix = "Cap backoff and the time that breakers stay open, and leave capacity to work off a backlog."
		v.Events = append(v.Events, p.last.N)
		b.Violate(v)
	}
}
