package runner

import (
	"context"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Target is the agent of one run, with all that lasts through its restarts.
// Most embed [OneShot] or [Service]. One may also be an [Admitter], a
// [Caller], a [SlowStarter], a [Finisher], an [Operator] or an [Injector].
type Target interface {
	// Start starts whatever runs throughout. It does not wait.
	Start()
	// Submit hands tasks to the agent, and waits for what comes of that. The runner puts both on the tape.
	Submit(cause event.Cause, tasks []Task) Receipt
	// Stop clears up, after the last start has ended.
	Stop()
}

// A Receipt is what came of a delivery.
type Receipt struct {
	// Claim is nil if the agent gave no answer.
	Claim *event.Claim
	// Start is the number of the start whose exit was the answer, if one was made for the delivery.
	Start int
	// Lost means that the agent died with the tasks.
	Lost bool
	// Awaited means that the target has already waited for the work that an accepted task led to.
	Awaited bool
}

func (r Receipt) says(state event.ClaimState) bool { return r.Claim != nil && r.Claim.State == state }

// A Caller hands each task to a service as a series of requests, in place of Submit.
// It puts each request and its answer on the tape, as a delivery and a claim.
type Caller interface {
	// Call returns the receipt of the last request that it sent.
	Call(cause event.Cause, task Task) Receipt
}

// An Interruptible is a [Caller] that faults can make misbehave.
type Interruptible interface {
	// Interrupt makes the moves on the request that the service is at work on. It does
	// not wait, but returns a test of whether the service has dealt with them.
	Interrupt(moves []event.Move) (dealtWith func() bool)
	// CallerWaits reports whether that request's answer has yet to end.
	CallerWaits() bool
}

// An Admitter gives each task stand-ins of its own, in place of one upstream for the run. A drill needs that.
type Admitter interface {
	// Admit makes the stand-ins of a task that is a copy of the case's nth, and may amend its job.
	Admit(task *Task, nth int) (StandIns, error)
}

// StandIns take the place of the model and the tools, and observe the events of their tasks.
type StandIns interface {
	proxy.Upstream
	Observe(*event.Event)
}

// A SlowStarter can say when it is ready for tasks, so that its start-up takes up none of a drill's phases.
type SlowStarter interface {
	// AwaitReady also returns if it never will be.
	AwaitReady()
}

// A Finisher is told of each task that will not be delivered again, just before it is settled.
type Finisher interface {
	Finish(task string) error
}

// An Operator does what a person would, for the faults that the case offers. It must not wait.
type Operator interface {
	Operate(action, task string)
}

// An Injector causes faults outside the proxy.
type Injector interface {
	// Inject says how it caused the fault, and returns what ends it. With a nil end, the proxy has the fault.
	Inject(fault.Placed) (how string, end func() error, err error)
}

// A Launcher runs one start of the agent to its end, and leaves Exit.Stop to
// the runner. An error is the harness's own trouble, never the agent's.
type Launcher func(*Start) (event.Exit, error)

// OneShot is a target that is started for each delivery. Its exit is its answer.
type OneShot struct {
	Run    *Run
	Launch Launcher
}

// Start does nothing, as there is no task yet.
func (OneShot) Start() {}

// Submit runs one start.
func (o OneShot) Submit(cause event.Cause, tasks []Task) Receipt {
	start, exit := o.Run.launch(o.Launch, cause, tasks, o.Run.wall)
	switch {
	case exit.Stop != "":
		return Receipt{Lost: exit.Stop == event.Killed || exit.Stop == event.Terminated && exit.Code != 0}
	case exit.Code != 0:
		return Receipt{Claim: &event.Claim{State: event.ClaimFailed}, Start: start}
	}
	return Receipt{Claim: &event.Claim{State: event.ClaimSucceeded}, Start: start}
}

// Stop does nothing, as each start has ended by itself.
func (OneShot) Stop() {}

// Service is a target that runs throughout, and is restarted whenever it dies.
type Service struct {
	Run *Run
	// Launch is given no tasks. Processes says how many starts run at a time.
	Launch    Launcher
	Processes int
	// Send hands tasks to a running start, and returns its answer: nil if it died first. A [Caller] needs none.
	Send func(ctx context.Context, cause event.Cause, tasks []Task) *event.Claim
	// Downtime, if set, says how much of the usual pause before a restart is left to wait.
	Downtime func(usual time.Duration) time.Duration
}

// Start launches the processes. They have no wall, since each task has a deadline of its own.
func (s Service) Start() {
	for range s.Processes {
		s.Run.background.Go(func() {
			s.Run.launch(s.Launch, event.First, nil, NoWall)
			for s.Run.sleep(s.downtime()) {
				s.Run.launch(s.Launch, event.Restart, nil, NoWall)
			}
		})
	}
}

func (s Service) downtime() time.Duration {
	if s.Downtime == nil {
		return noticeDelay
	}
	return s.Downtime(noticeDelay)
}

// Submit sends the tasks.
func (s Service) Submit(cause event.Cause, tasks []Task) Receipt {
	claim := s.Send(s.Run.Context, cause, tasks)
	return Receipt{Claim: claim, Lost: claim == nil}
}

// Stop does nothing: the runner has killed the processes.
func (Service) Stop() {}
