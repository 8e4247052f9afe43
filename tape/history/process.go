package history

import (
	"iter"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Process is one start of the agent.
type Process struct {
	Start int
	Cause event.Cause
	Began time.Duration
	Exit  *event.Event // nil while it runs
	// Frozen means that a fault froze it, so the time at which one of its
	// calls arrives says nothing of when it decided to send it.
	Frozen bool
	// Voided means that a doubt has voided one of its tasks.
	Voided bool
	// LastTrouble is its latest call that failed or met a fault, if any has.
	LastTrouble *Call

	work   []*work // on the tasks that have not settled
	only   *Task   // that it was started for, if it was for just one
	shared bool    // it has carried several tasks
}

// work is one process's work on one task.
type work struct {
	process *Process
	task    *Task
	index   int // in the process's list
	calls   int
	// answerable means that the process has exited, and had not left the task to another.
	answerable bool
	// failed holds the last attempt at each call that has yet to succeed.
	failed map[Identity]*Call
	// decision is the last model call whose answer asked for tools.
	decision *Call
	// lastRound is when the latest call that has had its reply arrived.
	lastRound time.Duration
}

// helps reports whether the process was started for another task, so that its exit says nothing of this one.
func (w *work) helps() bool { return w.calls > 0 && w.process.only != nil && w.process.only != w.task }

// Tasks yields the tasks that the process answers for, and that have not settled.
func (p *Process) Tasks() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for _, w := range p.work {
			if !w.helps() && !yield(w.task) {
				return
			}
		}
	}
}

func (p *Process) workOn(t *Task) *work {
	for _, w := range t.work {
		if w.process == p {
			return w
		}
	}
	w := &work{process: p, task: t, index: len(p.work)}
	p.shared = p.shared || len(p.work) > 0
	p.Voided = p.Voided || t.Voided != nil && !t.Job.Recovery
	p.work = append(p.work, w)
	t.work = append(t.work, w)
	return w
}

// drop takes constant time, as a worker may carry thousands of tasks.
func (p *Process) drop(w *work) {
	last := len(p.work) - 1
	p.work[last].index = w.index
	p.work[w.index] = p.work[last]
	p.work[last] = nil
	p.work = p.work[:last]
}

// started returns the event's process. Recordings may have no start event.
func (h *History) started(e *event.Event) *Process {
	if h.processes[e.Start] == nil {
		h.processes[e.Start] = &Process{Start: e.Start, Cause: event.First, Began: e.At}
	}
	h.Current.Process = h.processes[e.Start]
	return h.Current.Process
}

func (h *History) launch(e *event.Event) {
	p := h.started(e)
	p.Cause = e.Launch.Cause
	for _, name := range e.Launch.Tasks {
		t := h.open(name, e)
		t.launched = true
		if p.workOn(t); len(e.Launch.Tasks) == 1 {
			p.only = t
		}
	}
	if t := h.Current.Task; len(e.Launch.Tasks) == 0 && t != nil {
		t.launched = t.launched || e.Task != ""
		p.workOn(t)
	}
}

func (h *History) forgetIfDone(p *Process) {
	if p.Exit != nil && len(p.work) == 0 {
		delete(h.processes, p.Start)
	}
}
