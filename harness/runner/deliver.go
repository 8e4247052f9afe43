package runner

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// quietTime is how long after the model's final answer a task that was only accepted is taken to have ended.
const quietTime = 2 * time.Second

// arrive puts on the tape a task that is a copy of the case's nth, with stand-ins of its
// own if there is an admitter. It returns nil if the run cannot go on.
func (r *Run) arrive(task *Task, nth int, admitter Admitter) *openTask {
	open := &openTask{settled: make(chan struct{})}
	if admitter != nil {
		var err error
		recovery := task.Job.Recovery
		if open.standIns, err = admitter.Admit(task, nth); err != nil {
			r.trouble(err)
		}
		if err != nil || r.Context.Err() != nil {
			return nil
		}
		task.Job.Recovery = recovery
	}
	open.Task = *task
	r.open.add(open)
	r.Proxy.Log.Append(event.Event{Kind: event.KindTask, Task: task.ID, Job: &task.Job})
	return open
}

// submit makes one delivery to any kind of target, and puts it and the agent's claim on the tape.
func (r *Run) submit(cause event.Cause, tasks []Task) Receipt {
	if caller, ok := r.target.(Caller); ok {
		return caller.Call(cause, tasks[0])
	}
	delivery := &event.Delivery{Cause: cause}
	for _, task := range tasks {
		r.Proxy.Log.Append(event.Event{Kind: event.KindDelivery, Task: task.ID, Delivery: delivery})
	}
	receipt := r.target.Submit(cause, tasks)
	if receipt.Claim != nil {
		for _, task := range tasks {
			r.Proxy.Log.Append(event.Event{Kind: event.KindClaim, Task: task.ID, Start: receipt.Start, Claim: receipt.Claim})
		}
	}
	return receipt
}

// progress copies what the history knows of a task. It is zero unless the task is open and has stand-ins of its own.
func (r *Run) progress(task string) (now history.Task) {
	r.Proxy.Log.Read(func() {
		if t := r.open.get(task); t != nil && t.history != nil {
			now = *t.history
		}
	})
	return now
}

// ClaimedSuccess reports whether the agent has so far claimed success for a task that has not settled.
func (r *Run) ClaimedSuccess(task string) (claimed bool) {
	r.Proxy.Log.Read(func() {
		claimed = r.history != nil && r.history.Task(task) != nil && r.history.Task(task).Claim.Success
	})
	return claimed
}

// deliver hands tasks to the agent as a queue would: again each time that it
// dies with them and, if the queue keeps a backlog, each time that it fails.
func (r *Run) deliver(cause event.Cause, tasks []Task) {
	backlog := r.queue.backlog
	restarts, backoff := 0, noticeDelay
	release := func() {}
	for {
		isLast := backlog != nil && backlog.isClosing()
		receipt := r.submit(cause, tasks)
		release()
		release = func() {}
		now := r.progress(tasks[0].ID)
		refused := receipt.says(event.ClaimFailed) && backlog != nil && !now.Leased && !tasks[0].Job.Recovery
		if !refused && !receipt.Lost {
			backlog.accept()
		}
		switch {
		case now.End != nil:
			return
		case receipt.Lost && restarts < r.of.Restarts && r.sleep(r.queue.restartDelay):
			cause = event.Restart
			restarts++
		case refused && !isLast && backlog.awaitTurn(r.Context, r.Proxy.Clock, backoff):
			cause = event.Redelivery
			backoff = min(2*backoff, longestBackoff)
			release = backlog.release
		case tasks[0].Job.Recovery && r.open.shared != nil && !receipt.Lost:
			return // a scenario's target has waited for the work behind its answer
		case receipt.says(event.ClaimAccepted) && !receipt.Awaited && !r.leftToReconcile(now):
			r.awaitEnd(tasks[0].ID)
			return
		default:
			return
		}
	}
}

// leftToReconcile reports whether the agent has stored a task, and will finish it when it reconciles.
func (r *Run) leftToReconcile(t history.Task) bool { return t.Leased && t.End == nil && r.reconciles() }

func (r *Run) reconciles() bool { return r.of.offers(string(event.Reconcile)) }

func (r *Run) reconcile(tasks []Task) {
	if r.reconciles() && r.Context.Err() == nil {
		r.submit(event.Reconcile, tasks)
	}
}

// awaitEnd waits for a task that the agent took with no promise to say when it has ended.
func (r *Run) awaitEnd(task string) {
	deadline := r.Proxy.Clock.Now() + r.queue.patience
	for {
		t, now := r.progress(task), r.Proxy.Clock.Now()
		concluded := t.HasFinalAnswer() && t.OpenCalls == 0 && now-t.LastActive.At >= quietTime
		if t.Arrival == nil || t.End != nil || concluded {
			return
		}
		if now > deadline || !r.sleep(quietTime/4) {
			r.doubt(&event.Doubt{
				Code:   event.CodeTaskUnfinished,
				Reason: "a task was accepted with 202, but never finished: the model's last word did not come",
				Remedy: "Have the service answer only once the task has ended, or report each task's end to MISHAP_URL.",
			})
			return
		}
	}
}

// finish waits for a task's last calls, and tells the target that it is over.
// It reports false if the run ended first.
func (r *Run) finish(task string) bool {
	for r.progress(task).OpenCalls > 0 && r.sleep(10*time.Millisecond) {
	}
	if r.Context.Err() != nil {
		return false
	}
	r.Proxy.Drain(task)
	if finisher, ok := r.target.(Finisher); ok {
		if err := finisher.Finish(task); err != nil {
			r.trouble(err)
		}
	}
	return true
}

// settle declares that nothing more will happen to a task.
func (r *Run) settle(task string) {
	r.open.remove(task)
	r.Proxy.Log.Append(event.Event{Kind: event.KindSettled, Task: task})
}
