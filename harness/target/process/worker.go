package process

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// maxLines is how many submit lines may wait for their results at a time. Each is a process.
	maxLines = 32
	// followInterval is how often a task is looked at.
	followInterval = 25 * time.Millisecond

	droppedRemedy = "If the broker waits longer than that for a dead worker, shorten its timeout, or raise --wall or a " +
		"drill's converge. If it never hands the task out again, the task is lost: acknowledge one only once it has ended."
)

// A workerTarget is a service that takes its tasks from a broker. The submit line puts each of them there, once.
type workerTarget struct {
	*serviceTarget
	recorded *submission
	follower *follower
	lines    chan struct{} // holds a place for each that is running
}

func newWorkerTarget(of *runner.Run, r *run, recorded *submission) *workerTarget {
	t := &workerTarget{
		serviceTarget: newServiceTarget(of, r, nil), recorded: recorded,
		follower: follow(r.proxy, recorded), lines: make(chan struct{}, maxLines),
	}
	t.Processes, t.server.works = max(r.Workers, 1), true
	r.sharesClock = true // with the broker
	return t
}

// AwaitReady waits for all the workers, so that any of them may get the first task.
func (t *workerTarget) AwaitReady() { t.server.awaitUp(t.Run.Context, t.Processes) }

// Call submits a task, and follows it to its end through whichever workers take it.
func (t *workerTarget) Call(cause event.Cause, task runner.Task) runner.Receipt {
	r := t.server.base
	if cause != event.First && !slices.Contains(r.Offers, "redeliver") {
		return runner.Receipt{} // it is the broker that takes a task from a frozen worker
	}
	if task.ID == runner.MainTask && !t.server.awaitUp(t.Run.Context, t.Processes) {
		return runner.Receipt{}
	}
	select {
	case t.lines <- struct{}{}:
	case <-t.Run.Context.Done():
		return runner.Receipt{}
	}
	t.log(event.Event{Kind: event.KindDelivery, Task: task.ID, Delivery: &event.Delivery{
		Cause: cause, Request: submitMessage(r.shownLine(task)), Brokers: t.recorded.brokers,
	}})
	ctx, stopLine := context.WithCancel(t.Run.Context)
	claims := make(chan *event.Claim, 1)
	go func() {
		defer func() { <-t.lines }()
		defer close(claims)
		claims <- t.submit(ctx, task)
	}()
	claim := t.awaitEnd(task.ID, claims)
	stopLine()
	for range claims { // the line's processes are gone before the run's files are
	}
	return runner.Receipt{Claim: claim, Awaited: true}
}

// submit runs the line, and puts its claim on the tape. That is nil if the line did not get to its end.
func (t *workerTarget) submit(ctx context.Context, task runner.Task) *event.Claim {
	exit, err := t.server.base.runSubmit(ctx, task)
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		t.giveUp(&event.Doubt{Code: event.CodeHarnessTrouble, Reason: "the submit line could not be run: " + err.Error()})
		return nil
	}
	claim := claimOf(exit, t.recorded.waits)
	t.log(event.Event{Kind: event.KindClaim, Task: task.ID, Claim: claim})
	if exit.Code != 0 && task.ID == runner.MainTask && !t.server.faulted.Load() {
		t.giveUp(&event.Doubt{
			Code: event.CodeRequestFailed, Subject: "submit",
			Reason: fmt.Sprintf("with no fault, the submit line exited %d: %s", exit.Code, event.Shorten(claim.Answer.Text, 300)),
			Remedy: "If the worker has changed, record it again. The line must take the broker's address, " +
				"and the queue's name, from the same variables as the worker.",
		})
	}
	return claim
}

// awaitEnd returns the line's claim once the workers have done with a task, or at the wall.
func (t *workerTarget) awaitEnd(task string, claims <-chan *event.Claim) (claim *event.Claim) {
	clock := t.Run.Proxy.Clock
	for clock.Rest(t.Run.Context, followInterval, nil) && t.Run.Context.Err() == nil {
		if claim == nil && len(claims) > 0 {
			claim = <-claims
		}
		p := t.follower.progress(task)
		if claim != nil && t.hasEnded(task, p, claim) {
			t.doubtRetry(task, p, claim)
			return claim
		}
		if task == runner.MainTask && clock.Now() >= t.wallAt(p, claim) {
			t.expire(p)
		}
	}
	// A drill has ended. With no line waiting, nothing else on the tape says that this task has not.
	if !t.server.alone && claim != nil && t.follower.progress(task).dropped {
		t.log(event.Event{Kind: event.KindDoubt, Task: task, Doubt: &event.Doubt{
			Code: event.CodeTaskUnfinished, Remedy: droppedRemedy,
			Reason: "a worker died with a task, and none had taken it over by the end of the drill",
		}})
	}
	return claim
}

// wallAt is when the recorded task is given up.
// Neither a freeze nor the wait for silence after a success is the worker's time.
func (t *workerTarget) wallAt(p progress, claim *event.Claim) time.Duration {
	at := max(p.wallFrom, t.activity.awake()) + t.wall + t.server.excused()
	if claim != nil && claim.State == event.ClaimSucceeded {
		at += backOffQuiet
	}
	return at
}

// hasEnded reports whether the workers have done with a task whose line has exited.
func (t *workerTarget) hasEnded(task string, p progress, claim *event.Claim) bool {
	quiet, accepted := t.activity.quietFor(task), claim.State == event.ClaimAccepted
	// A line may give up waiting while the task goes on.
	goesOn := accepted || p.outlivedLine || p.dropped && claim.State == event.ClaimFailed
	// A worker that wakes may find its call timed out, and back off before it goes on.
	froze := task == runner.MainTask && t.Run.Thaw() > 0 && t.Processes > 1
	switch {
	case claim.State == event.ClaimSucceeded && t.activity.silentFor(task) >= backOffQuiet:
		return true // an open call is an attempt that the broker timed out, and replaced with another
	case !p.shared && !froze && (!goesOn || p.whole):
		return quiet >= briefQuiet
	case accepted && (p.dropped || p.start == 0 && task == runner.MainTask):
		return false // it is with the broker
	}
	// Only silence shows that a task will not be tried again. In a drill it may be waiting behind others, or for the healing.
	return min(quiet-p.demanded, p.allQuiet) >= backOffQuiet && (t.server.alone || !p.faultsOn)
}

// doubtRetry doubts a task whose end only silence shows, where a later retry would do harm.
func (t *workerTarget) doubtRetry(task string, p progress, claim *event.Claim) {
	if task == runner.MainTask && claim.State == event.ClaimAccepted && p.mayRepeat {
		t.log(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{
			Code: event.CodeTaskUnfinished, Subject: "retry",
			Reason: fmt.Sprintf("the task failed after a write with no key, and was not tried again within %v. "+
				"If the queue does so later, that write is repeated", backOffQuiet),
			Remedy: "Have the submit line wait for the result, or give the write a key. If the queue never retries, " +
				"accept this doubt.",
		}})
	}
}

// expire ends a run whose task is unfinished at the wall. No tries follow, as the broker still has that task.
func (t *workerTarget) expire(p progress) {
	if i := t.server.instance(p.start); i != nil && t.activity.isCalling(runner.MainTask) {
		i.Expire()
		<-i.ended
		t.Run.End()
		return
	}
	doubt := &event.Doubt{
		Code:   event.CodeTaskUnfinished,
		Reason: fmt.Sprintf("the task had not ended after %v, and no worker was in a call for it", t.wall),
		Remedy: "If the queue is still retrying it, allow more time with --wall, or limit its attempts.",
	}
	switch {
	case p.dropped:
		doubt.Reason = fmt.Sprintf("a worker died with the task, and none had taken it over after %v", t.wall)
		doubt.Remedy = droppedRemedy
	case p.start == 0:
		doubt.Reason = fmt.Sprintf("no worker had made a call for the task after %v", t.wall)
		doubt.Remedy = "The submit line and the worker must use the same queue, and the broker must not take " +
			"the task for one that an earlier run has done."
	}
	t.giveUp(doubt)
}

func (t *workerTarget) giveUp(doubt *event.Doubt) {
	doubt.Voids = true
	t.log(event.Event{Kind: event.KindDoubt, Doubt: doubt})
	t.Run.End()
}
