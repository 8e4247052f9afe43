package invariants

import (
	"cmp"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Task is what the judge knows of one task so far. Checkers must not change it.
type Task struct {
	Name string
	Job  event.Job
	// Effects are those that landed, or may have, in order. With no plan, ledger
	// or undo, only the first thousand are kept of those that the agent saw succeed.
	Effects []*Effect
	// End is the first report that the task reached a final state, if any.
	End *event.Event

	first    *event.Event // its task event, if the tape has one
	visits   []*visit
	writes   []int // the calls that are kept for a late commit
	standing map[string][]*Effect
	troubled bool // a fault fired or a call failed
	launched bool // a start was made for it
	voided   bool
	notes    []any
}

// An Effect is one change that a call made upstream.
type Effect struct {
	Call    *Call
	Outcome *event.Outcome
	N       int // of the upstream event
	// UndoneBy is the call that compensated it, if any has.
	UndoneBy *Call
}

// A process is one start of the agent.
type process struct {
	start  int
	cause  event.Cause
	began  time.Duration
	exit   *event.Event
	tasks  map[*Task]*visit
	shared bool // it has carried several tasks
	// frozen means that a fault froze it, so the time at which one of its
	// calls arrives says nothing of when it decided to send it.
	frozen bool
	voided bool
}

// A visit is one process's work on one task.
type visit struct {
	*process
	// failed holds the last attempt at each call that has yet to succeed.
	failed map[identity]*Call
	// decision is the last model call whose answer asked for tools.
	decision *Call
	// lastRound is when the latest call that has had its reply arrived.
	lastRound time.Duration
	calls     int
}

func (t *Task) void() {
	t.voided = true
	for _, v := range t.visits {
		v.voided = true
	}
}

// dropEffect forgets what a recent call with no intent did.
func (t *Task) dropEffect(c *Call) {
	without := func(effects []*Effect) []*Effect {
		for i := len(effects) - 1; i >= 0 && effects[i].N > c.N; i-- {
			if effects[i].Call == c {
				effects = slices.Delete(effects, i, i+1)
			}
		}
		return effects
	}
	t.Effects, t.standing[""] = without(t.Effects), without(t.standing[""])
}

// expected returns what the plan says of an intent, or nil.
func (t *Task) expected(intent string) *event.Expected {
	for i := range t.Job.Effects {
		if t.Job.Effects[i].Intent == intent {
			return &t.Job.Effects[i]
		}
	}
	return nil
}

// missing returns the first effect of the plan that is not in place, or nil.
func (t *Task) missing() *event.Expected {
	for i, want := range t.Job.Effects {
		if len(t.standing[want.Intent]) < want.Times {
			return &t.Job.Effects[i]
		}
	}
	return nil
}

// runningBeside reports whether a start other than p is still on the task.
func (t *Task) runningBeside(p *process) bool {
	return slices.ContainsFunc(t.visits, func(v *visit) bool { return v.process != p && v.exit == nil })
}

// lastExit returns the exit of the task's latest start, or nil.
func (t *Task) lastExit() *event.Event {
	if len(t.visits) == 0 {
		return nil
	}
	return t.visits[len(t.visits)-1].exit
}

func byArrival(a, b *Task) int {
	return cmp.Or(cmp.Compare(a.first.N, b.first.N), cmp.Compare(a.Name, b.Name))
}
