package invariants

import (
	"fmt"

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
		return &backlog{Run: r}
	},
}

type backlog struct {
	*Run
	heal *event.Event // nil while faults are on
}

func (b *backlog) Observe(e *event.Event) {
	switch e.Kind {
	case event.KindHeal:
		b.heal = e
	case event.KindFault:
		b.heal = nil
	}
}

func (b *backlog) Settle(t *Task) {
	if b.heal == nil || t.Arrival.Kind != event.KindTask {
		return
	}
	limit := b.Header.Rules.Limits.Converge
	v := Violation{Subject: "backlog", Task: t.Name, Events: []int{t.Arrival.N, b.heal.N}}
	if t.Ended == nil {
		v.Code = event.CodeNeverConverged
		v.Cause = "never-finished"
		v.Message = fmt.Sprintf("task %s had still not ended after the faults stopped", t.Name)
		v.Fix = "Keep unfinished tasks in the store, and have a sweep take up any whose worker has gone."
		b.Violate(v)
		return
	}
	if t.LastActive.N > b.heal.N {
		b.Exercise()
	}
	if took := t.LastActive.At - max(b.heal.At, t.Arrival.At); took > limit {
		v.Code = event.CodeConvergedLate
		v.Cause = "too-slow"
		v.Message = fmt.Sprintf("task %s took %v to end with no fault on; the limit is %v", t.Name, About(took), limit)
		v.Fix = "Cap backoff and the time that breakers stay open, and leave capacity to work off a backlog."
		v.Events = append(v.Events, t.LastActive.N)
		b.Violate(v)
	}
}
