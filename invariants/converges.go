package invariants

import (
	"fmt"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// converges times each task from the last healing, or from its arrival if that
// is later, to the last thing that the agent did for it. That takes a declared
// time, which the queue's [pauses] do not use up. And the tasks that arrive
// after the healing must come to succeed, for each tenant, within that time or
// ten minutes. Nor may [deploys] lose a task, or [refusals] last, or a
// half-written file stop the [restarts] or stay a [spoiledFile],
// or a kill lead to [lockouts], or a passing failure to [cachedErrors].
//
// It does not check a task that settles while faults are still on, nor that
// all tasks succeed for a tenant whose tasks failed now and then before them.
var converges = Invariant{
	Name:    "converges",
	Promise: "once faults stop, the backlog drains and new tasks succeed, in the stated time",
	Needs:   "a service or a drill; a kill during a write to a file; or a declared time, and work left when the faults stop",
	New: func(r *Run) Checker {
		return &backlog{
			Run: r, deploys: deploys{r}, refusals: refusals{Run: r}, spoiled: spoiledFile{Run: r},
			lockouts: lockouts{Run: r}, cache: cachedErrors{Run: r}, failingLate: map[string]Violation{},
		}
	},
}

type backlog struct {
	*Run
	heal     *event.Event // nil while faults are on
	deploys  deploys
	refusals refusals
	pauses   pauses
	restarts restarts
	lockouts lockouts
	cache    cachedErrors
	spoiled  spoiledFile
	// failingLate holds, by tenant, a task that failed when it was handed out after its time.
	// It is reported unless new tasks fail too, which says more.
	failingLate map[string]Violation
}

func (b *backlog) Observe(e *event.Event) {
	b.deploys.observe(e)
	b.refusals.observe(e)
	b.pauses.observe(e, b.Current.Task)
	b.spoiled.observe(e)
	b.lockouts.observe(e)
	b.cache.observe(e)
	if v, tested := b.restarts.observe(e); v != nil {
		b.spoiled.forget()
		b.Violate(*v)
	} else if tested {
		b.Exercise()
	}
	switch e.Kind {
	case event.KindHeal:
		b.heal = e
	case event.KindFault:
		b.heal = nil
	}
}

func (b *backlog) Settle(t *Task) {
	b.spoiled.settle(t)
	queued := b.pauses.settle(t)
	if b.deploys.settle(t) {
		return
	}
	limit := b.Header.Rules.Limits.Converge
	if limit <= 0 || b.heal == nil || t.Arrival.Kind != event.KindTask {
		return
	}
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
	from := max(b.heal.At, t.Arrival.At)
	v.Code = event.CodeConvergedLate
	v.Cause = "too-slow"
	v.Fix = "Cap backoff and the time that breakers stay open, and leave capacity to work off a backlog."
	_, known := b.failingLate[t.Job.Tenant]
	if took := t.LastActive.At - from - queued.paused; took > limit {
		v.Message = fmt.Sprintf("task %s took %v to end with no fault on; the limit is %v", t.Name, About(took), limit)
		v.Events = append(v.Events, t.LastActive.N)
		b.Violate(v)
	} else if failed := queued.lastFailed; failed != nil && failed.At-from > limit && !known {
		v.Message = fmt.Sprintf("task %s still failed when it was handed out again after %v with no fault on; the limit is %v",
			t.Name, About(failed.At-from), limit)
		v.Events = append(v.Events, failed.N)
		b.failingLate[t.Job.Tenant] = v
	}
}

func (b *backlog) End() {
	if b.Recovery.Heal == nil {
		return
	}
	for _, c := range b.Recovery.Tenants() {
		failure := c.Failure()
		switch {
		case failure != nil && failure.Doubt != nil:
			b.Doubt(*failure.Doubt)
		case failure != nil:
			b.Violate(b.notRecovered(c.Tenant, failure))
		case c.FirstGood != nil:
			b.Exercise()
		}
		if v, ok := b.failingLate[c.Tenant]; ok && (failure == nil || failure.Doubt != nil) {
			b.Violate(v)
		}
	}
}

func (b *backlog) notRecovered(tenant string, failure *history.Setback) Violation {
	v := Violation{
		Subject: "new tasks",
		Code:    event.CodeNotRecovered,
		Cause:   "still-failing",
		Fix: "Something outlasts the fault. Have a breaker try again after a while, and give back locks and slots " +
			"on every path. If recovery rightly takes longer, raise limits.converge, or a drill's converge.",
		Task:   failure.Arrival.Task,
		Events: []int{b.Recovery.Heal.N, failure.Arrival.N},
	}
	task, went := "a new task", "never ended"
	if tenant != "" {
		task += " for " + tenant
	}
	if failure.Ended != nil {
		went = "still failed"
		v.Events = append(v.Events, failure.Ended.N)
		if failure.Missing != nil {
			went += ", with no effect of " + failure.Missing.Name
		}
	}
	v.Message = fmt.Sprintf("%s, sent %v after the faults had stopped, %s; the limit is %v",
		task, About(failure.Arrival.At-b.Recovery.Heal.At), went, b.Recovery.Limit())
	return v
}
