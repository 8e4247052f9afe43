package harness

import (
	"context"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Load makes a case fit for drills. Its stages have a [Floor].
type Load struct {
	// Kinds is how many kinds of task there are. They arrive in turn.
	Kinds int
	// Job describes a task.
	Job func(id string, kind int, tenant string) (event.Job, error)
	// Rate, if set, is the most that a drill gets unless the user names one.
	Rate float64
	// Redelivers means that a task which failed may be handed out again.
	Redelivers bool
}

// A Floor is the part of a stage that only drills use. World is required, and
// takes the place of the stage's Upstream.
type Floor struct {
	// World makes the stand-ins of one task, and Forget drops all else that is kept for it.
	World  func(task Task, kind int) (World, error)
	Forget func(task string)

	// Workers, if set, is how many starts run throughout, with no tasks of their
	// own. Send then hands tasks to one of them, and waits for its answer.
	Workers int
	Send    func(ctx context.Context, cause event.Cause, tasks []Task) Receipt

	// Inject causes a fault outside the proxy if it can, says how, and returns
	// what ends it. With a nil end, the proxy has the fault.
	Inject func(fault.Placed) (how string, end func() error, err error)
}

// A World stands in for the model and the tools of one task, and observes that task's events.
type World interface {
	proxy.Upstream
	Observe(*event.Event)
}

// A Receipt is what came of handing a task to the agent.
type Receipt int

// The receipts.
const (
	Done   Receipt = iota
	Failed         // the agent said so
	Begun          // the agent has the task, and will not say when it has ended
	Lost           // the agent died with it
)

// Pace scales drills. The zero value plays them as they are written.
type Pace struct {
	// Length multiplies the time of each phase.
	Length float64
	// Rate replaces the drill's, in tasks a second.
	Rate float64
}

// prefetch is how much of a refused backlog the queue hands out at a time.
const prefetch = 32

// The queue's own times.
const (
	reconcileEvery = 15*time.Second + 1 // never on the instant at which a phase begins
	longestBackoff = 30 * time.Second
	// quietTime is how long after its last answer a task that was only begun is taken to have ended.
	quietTime = 2 * time.Second
	// overtime lets a task that is only just too slow show that it does end.
	overtime = 5 * time.Second
)
