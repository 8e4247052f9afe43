package tasks

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Numbering makes a tape of some of the events of another.
type Numbering struct {
	count  int
	latest time.Duration
	calls  map[int]int // from the old numbers to the new
	tasks  map[string]bool
}

// NewNumbering starts a tape.
func NewNumbering() *Numbering { return &Numbering{calls: map[int]int{}, tasks: map[string]bool{}} }

// Take emits an event as the tape has it, timed from origin. It leaves out one whose request is not on the tape.
func (n *Numbering) Take(original *event.Event, origin time.Duration, emit func(event.Event)) {
	e := *original
	if e.Call = n.calls[e.Call]; e.Call == 0 && original.Call != 0 || e.Kind == event.KindTask {
		return
	}
	e.At -= origin
	if e.Task != "" && !n.tasks[e.Task] {
		n.tasks[e.Task] = true
		n.count++
		emit(event.Event{N: n.count, At: e.At, Kind: event.KindTask, Task: e.Task, Job: &event.Job{}})
	}
	n.count++
	e.N, n.latest = n.count, max(n.latest, e.At)
	if e.Request != nil {
		n.calls[original.N] = e.N
		if e.Request.Resumes != 0 {
			e.Request = new(*e.Request)
			e.Request.Resumes = n.calls[e.Request.Resumes]
		}
	}
	emit(e)
}

// Keep counts an event that stays as it is.
func (n *Numbering) Keep(e *event.Event) { n.count, n.latest = e.N, max(n.latest, e.At) }

// Next numbers an event of the tape's own.
func (n *Numbering) Next(e event.Event) event.Event {
	n.count++
	e.N, e.At = n.count, n.latest
	return e
}
