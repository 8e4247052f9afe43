package harness

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A queue holds the tasks that the agent is not working on.
type queue struct {
	tasks sync.WaitGroup
	// head is held by the refused task that is next. The others wait for it in order.
	head chan struct{}
	// window holds a place for each refused task that is out again.
	window chan struct{}

	mu       sync.Mutex
	accepted chan struct{} // closed when a task next is
	// left are the tasks that the agent has stored, and put down unfinished.
	left []*ticket
}

func newQueue() queue {
	return queue{head: make(chan struct{}, 1), window: make(chan struct{}, prefetch), accepted: make(chan struct{})}
}

// arrive sets the nth task on its way. It returns nil if the drill cannot go on.
func (f *floor) arrive(n int, tenant string) *ticket {
	t, kind := &ticket{Task: Task{ID: fmt.Sprintf(taskFormat, n+1)}}, n%f.Load.Kinds
	var err error
	if t.Job, err = f.Load.Job(t.ID, kind, tenant); err == nil {
		t.Job.Tenant = tenant
		t.world, err = f.World(t.Task, kind)
	}
	if err != nil {
		f.trouble(err)
	}
	if err != nil || f.Context.Err() != nil {
		return nil
	}
	f.worlds.add(t)
	f.submit(t.Task)
	f.queue.tasks.Go(func() { f.see(t) })
	return t
}

// see delivers a task until the agent has ended it or taken charge of it.
func (f *floor) see(t *ticket) {
	cause, deaths := event.First, 0
	for backoff := restartDelay; ; {
		receipt := f.hand(cause, t)
		if cause == event.Redelivery {
			<-f.queue.window
		}
		refused := receipt == Failed && f.Load.Redelivers && !t.stored.Load()
		if !refused && receipt != Lost {
			f.queue.accept()
		}
		switch {
		case t.ended.Load():
		case receipt == Lost && !f.NoRestart && deaths < maxRestarts:
			if cause, deaths = event.Restart, deaths+1; f.sleep(restartDelay) {
				continue
			}
		case refused:
			if cause = event.Redelivery; f.sleep(backoff) && f.awaitTurn() {
				backoff = min(2*backoff, longestBackoff)
				continue
			}
		case t.stored.Load() && f.stage.Reconciles:
			f.queue.leave(t)
			return
		case receipt == Begun:
			f.awaitEnd(t)
		}
		f.retire(t)
		return
	}
}

// hand gives tasks to a worker, or to a start of their own.
func (f *floor) hand(cause event.Cause, tickets ...*ticket) Receipt {
	tasks := make([]Task, len(tickets))
	for i, t := range tickets {
		tasks[i] = t.Task
	}
	if f.Workers > 0 {
		for i := 0; i < len(tasks) && cause != event.First; i++ {
			f.Proxy.Log.Append(event.Event{Kind: event.KindReport, Task: tasks[i].ID, Report: &event.Report{Name: event.Redelivered}})
		}
		return f.Send(f.Context, cause, tasks)
	}
	exit := f.launch(cause, tasks)
	tickets[0].exit = exit
	switch {
	case exit.Stop == event.Killed || exit.Stop == event.Terminated && exit.Code != 0:
		return Lost
	case exit.Code != 0 && exit.Stop == "":
		return Failed
	}
	return Done
}

// awaitEnd waits for a task that the agent took with no promise to say when it has ended.
func (f *floor) awaitEnd(t *ticket) {
	for !t.ended.Load() && !t.concluded(f.Proxy.Clock.Now()) {
		if !f.sleep(quietTime / 4) {
			f.doubt(&event.Doubt{
				Code:   event.CodeTaskUnfinished,
				Reason: "a task was accepted with 202 and never got to the model's last word; it may have failed, or been lost",
				Remedy: "Have the service answer only once the task has ended, or report each task's end to MISHAP_URL.",
			})
			return
		}
	}
}

// awaitTurn holds a refused task until another has been accepted, as a consumer
// pauses while its work cannot succeed. Meanwhile one task a second is tried.
// It takes a place in the window.
func (f *floor) awaitTurn() bool {
	q := &f.queue
	q.mu.Lock()
	accepted := q.accepted
	q.mu.Unlock()
	q.head <- struct{}{}
	defer func() { <-q.head }()
	select {
	case <-accepted:
	case <-time.After(restartDelay):
	case <-f.Context.Done():
	}
	select {
	case q.window <- struct{}{}:
	case <-f.Context.Done():
	}
	return f.Context.Err() == nil
}

func (q *queue) accept() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.accepted)
	q.accepted = make(chan struct{})
}

func (q *queue) leave(t *ticket) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.left = append(q.left, t)
}

// keepReconciling has the agent sweep up, now and then, the tasks that it left.
func (f *floor) keepReconciling() {
	for q := &f.queue; f.sleep(reconcileEvery); {
		q.mu.Lock()
		batch := q.left
		q.left = nil
		q.mu.Unlock()
		if len(batch) == 0 {
			continue
		}
		slices.SortFunc(batch, func(a, b *ticket) int { return strings.Compare(a.ID, b.ID) })
		f.crews.Go(func() {
			f.hand(event.Reconcile, batch...)
			for _, t := range batch {
				if t.ended.Load() {
					f.retire(t)
				} else {
					q.leave(t)
				}
			}
		})
	}
}

// retire settles a task, and frees all that was kept for it.
func (f *floor) retire(t *ticket) {
	for t.calls.Load() > 0 && f.sleep(10*time.Millisecond) {
	}
	if f.Context.Err() != nil {
		return
	}
	f.Proxy.Drain(t.ID)
	if f.Forget != nil {
		f.Forget(t.ID)
	}
	f.settle(t.ID)
}
