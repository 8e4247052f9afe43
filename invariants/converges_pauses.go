package invariants

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// pauses measures how long a drill's queue keeps each failed task from the agent after the
// healing. A wait for the agent to make room, while it has all that the queue hands out, is no pause.
type pauses struct {
	tasks map[string]*queuedTask
	// out counts the tasks that have been handed out again, and not answered.
	out int
	// now is the time of the last event, and free is how much of it has passed with room for another task.
	now, free time.Duration
}

// A queuedTask is one that has failed at least once.
type queuedTask struct {
	// paused is the part of pausedSoFar that came before the agent last did something for it.
	paused, pausedSoFar time.Duration
	// lastFailed is the latest redelivery that failed, if any has.
	lastFailed *event.Event

	out   *event.Event // the redelivery that has yet to be answered
	waits bool
	since time.Duration // the reading of free at which its wait began
}

func (p *pauses) observe(e *event.Event, t *Task) {
	if p.out < history.Prefetch {
		p.free += max(e.At-p.now, 0)
	}
	p.now = max(p.now, e.At)
	q := p.tasks[e.Task]
	if q != nil && t != nil && t.LastActive == e {
		q.paused, q.since = q.pausedSoFar, p.free
	}
	switch {
	case e.Kind == event.KindHeal:
		for _, q := range p.tasks {
			q.paused, q.pausedSoFar, q.since = 0, 0, p.free
		}
	case t == nil:
	case e.Claim != nil && !e.Claim.More && !e.Claim.Beside:
		p.answered(t, e.Claim.State == event.ClaimFailed)
	case q != nil && q.waits && e.Delivery != nil && e.Delivery.Cause == event.Redelivery:
		q.pausedSoFar += p.free - q.since
		q.out, q.waits = e, false
		p.out++
	}
}

func (p *pauses) answered(t *Task, failed bool) {
	if p.tasks == nil {
		p.tasks = map[string]*queuedTask{}
	}
	if failed && p.tasks[t.Name] == nil {
		p.tasks[t.Name] = new(queuedTask)
	}
	q := p.tasks[t.Name]
	if q == nil {
		return
	}
	if q.out != nil {
		p.out--
		if failed {
			q.lastFailed = q.out
		}
	}
	q.out, q.waits, q.since = nil, failed, p.free
}

// settle forgets a task, and returns how it fared in the queue.
func (p *pauses) settle(t *Task) queuedTask {
	q := p.tasks[t.Name]
	if q == nil {
		return queuedTask{}
	}
	delete(p.tasks, t.Name)
	if q.out != nil {
		p.out--
	}
	return *q
}
