package flight

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A numbering makes a tape of some of the proxy's events.
type numbering struct {
	count  int
	latest time.Duration
	calls  map[int]int // from the proxy's numbers to the tape's
	tasks  map[string]bool
}

func newNumbering() *numbering { return &numbering{calls: map[int]int{}, tasks: map[string]bool{}} }

// take emits an event as the tape has it, timed from origin. It leaves out one whose request is not on the tape.
func (n *numbering) take(original *event.Event, origin time.Duration, emit func(event.Event)) {
	e := *original
	if e.Call = n.calls[e.Call]; e.Call == 0 && original.Call != 0 || e.Kind == event.KindTask {
		return
	}
	e.At -= origin
	if !n.tasks[e.Task] {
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

// next numbers an event of the tape's own.
func (n *numbering) next(e event.Event) event.Event {
	n.count++
	e.N, e.At = n.count, n.latest
	return e
}
