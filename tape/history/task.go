package history

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Task is what is known of one task so far.
type Task struct {
	Name string
	Job  event.Job
	// Arrival is its task event, or the first to name it on a tape without one.
	Arrival *event.Event
	// Effects are those that landed, or may have, in order. With no plan, ledger
	// or undo, only [MaxIdleEffects] are kept of those that the agent saw succeed.
	Effects []*Effect
	// Ledger holds the entries that the agent has reported for it.
	Ledger []*event.Report
	// Troubled means that a fault fired or a call failed.
	Troubled bool
	// Voided is the doubt, if any, after which nothing of it is evidence.
	Voided *event.Event
	// LastFailed is its latest call to fail, if any has.
	LastFailed *Call
	// LastActive is the latest reply that it got, or a later exit or report that ended it.
	LastActive *event.Event

	// Ended is the first event to show that the agent had ended it, well or
	// badly: a report, an exit or a service's answer.
	Ended *event.Event
	// End is the first report that it reached a final state, if any.
	End *event.Event
	// Turns are those that the model has been called for, by number.
	Turns []*Turn
	Claim Claim
	// Asked is the latest request that a service was sent for it, polls aside. Awaited means that
	// its caller has yet to have the last answer.
	Asked   *event.Event
	Awaited bool
	// Repeated is the latest request that a running service was sent a second time.
	Repeated *event.Event
	// OpenCalls counts its calls that have had no reply yet.
	OpenCalls int
	// Leased means that the agent has reported a lease on it, and so has it in its store.
	Leased bool

	caller      callerState
	modelGaveUp bool
	work        []*work
	output      string // a service's answers so far, if there is a pattern to look for
	delivered   bool   // the tape has a delivery of it
	launched    bool   // a start was made for it
	lastAnswer  *Call  // the latest of its turns' last calls
	steps       map[string]Step
	guesses     []*Call
	writes      []int                // the calls that are kept for a late commit
	standing    map[string][]*Effect // by intent
	notes       []any
}

// A Step sums up a task's attempts at one step of its plan, across restarts.
type Step struct {
	// Last is the reply that ended the latest attempt, or 0 if there was none.
	Last int
	// Succeeded means that the agent was told that it worked, or read that it had.
	Succeeded bool
	// Landed means that it took effect before its reply or at its commit, whatever the agent was told.
	Landed bool
}

// Failed reports whether the step was tried, and the latest attempt failed.
func (s Step) Failed() bool { return s.Last > 0 && !s.Succeeded }

// Step returns how the named step has gone.
func (t *Task) Step(name string) Step { return t.steps[name] }

func (t *Task) setStep(name string, step Step) {
	if name == "" {
		return
	}
	if t.steps == nil {
		t.steps = map[string]Step{}
	}
	t.steps[name] = step
}

// Submitted reports whether the task reached a worker through a broker.
func (t *Task) Submitted() bool { return t.Asked != nil && t.Asked.Delivery.Request.IsSubmit() }

// RunningBeside reports whether a process other than p is still on the task, and answers for it.
func (t *Task) RunningBeside(p *Process) bool {
	return slices.ContainsFunc(t.work, func(w *work) bool { return w.process != p && w.process.Exit == nil && !w.helps() })
}

// LastExit returns the exit of the latest process to take the task up, or nil while that runs.
func (t *Task) LastExit() *event.Event {
	for _, w := range slices.Backward(t.work) {
		if !w.helps() {
			return w.process.Exit
		}
	}
	return nil
}

// HasFinalAnswer reports whether the model's latest answer is whole, and asks for no tool.
func (t *Task) HasFinalAnswer() bool {
	return t.lastAnswer != nil && t.lastAnswer.Answered() && len(t.lastAnswer.Reply.Answer.Calls) == 0
}

func (h *History) open(name string, e *event.Event) *Task {
	if h.tasks[name] == nil {
		h.newest = &Task{Name: name, Arrival: e}
		h.tasks[name] = h.newest
	}
	return h.tasks[name]
}

func (h *History) arrive(e *event.Event) {
	h.Current.Task = h.open(e.Task, e)
	h.Current.Task.Job = *e.Job
}

// deliver makes a service's next calls for the task no retries, as after a
// restart. A start that was made for an earlier delivery hears nothing of this one.
func (t *Task) deliver(e *event.Event) {
	t.delivered = true
	if request := e.Delivery.Request; request != nil && !request.IsSubmit() && e.Delivery.Cause == event.Redelivery {
		t.Repeated = e
	}
	if request := e.Delivery.Request; request != nil && !e.Delivery.Beside {
		t.Awaited = true
		if e.Delivery.Asks() {
			t.caller.callback = e.Delivery.Callback
		}
		if t.Asked == nil || t.Asked.Delivery.Request.N != request.N || e.Delivery.Cause != event.First {
			t.Asked = e
		}
	}
	if e.Delivery.Cause != event.First && !t.launched {
		t.redeliver()
	}
}

func (t *Task) redeliver() {
	for _, w := range t.work {
		clear(w.failed)
	}
}

func (t *Task) void(doubt *event.Event) {
	t.Voided = doubt
	for _, w := range t.work {
		w.process.Voided = w.process.Voided || !t.Job.Recovery
	}
}

// A Slot is where one reader of a history keeps its notes on each task.
type Slot struct {
	history *History
	index   int
}

// NewSlot makes room for one more reader's notes.
func (h *History) NewSlot() Slot {
	h.slots++
	return Slot{h, h.slots - 1}
}

// Note returns a reader's own state for a task, which is forgotten with the
// task. Each slot holds one type.
func Note[T any](slot Slot, t *Task) *T {
	if slot.index >= len(t.notes) {
		t.notes = append(t.notes, make([]any, slot.history.slots-len(t.notes))...)
	}
	if t.notes[slot.index] == nil {
		t.notes[slot.index] = new(T)
	}
	return t.notes[slot.index].(*T)
}
