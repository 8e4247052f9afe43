package invariants

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// What one run keeps, however long it is.
const (
	maxPerFinding   = 3
	maxPerInvariant = 100
	maxDoubts       = 20
)

// A Run is a checker's view of the run being judged, and where it says what it found.
type Run struct {
	Header *tape.Header

	*books
	judge     *Judge
	name      string
	slot      int // in each task's notes
	exercised bool
	found     []Violation
}

// Exercise notes that the run has put the promise to a test.
func (r *Run) Exercise() { r.exercised = true }

// Violate notes a broken promise. It fills in the invariant's name, which also
// stands in for a missing code, and sorts the cited events, dropping zeros. Of
// violations that are one finding, the first few are kept.
func (r *Run) Violate(v Violation) {
	r.exercised = true
	v.Invariant = r.name
	v.Code = cmp.Or(v.Code, event.Code(r.name))
	alike := 0
	for _, earlier := range r.found {
		if earlier.SameFinding(v) {
			alike++
		}
	}
	if alike == maxPerFinding || len(r.found) == maxPerInvariant {
		return
	}
	v.Events = slices.DeleteFunc(append([]int{}, v.Events...), func(n int) bool { return n == 0 })
	slices.Sort(v.Events)
	v.Events = slices.Compact(v.Events)
	r.found = append(r.found, v)
}

// Doubt makes the run inconclusive, unless it breaks an invariant.
func (r *Run) Doubt(d event.Doubt) { r.judge.doubt(d) }

// Call returns the call whose request is event n. A call is known up to and
// including its reply, and one that changes something until its task settles.
func (r *Run) Call(n int) *Call { return r.calls[n] }

// Task returns the named task, or nil once it has settled.
func (r *Run) Task(name string) *Task { return r.tasks[name] }

// checker is the base of the built-in checkers, most of which need no End.
type checker struct{ *Run }

func (checker) End() {}

// blame reports a violation by one call, and cites it.
func (r *Run) blame(c *Call, v Violation) {
	v.Task = c.Task.Name
	v.Events = append(v.Events, c.N)
	if v.Subject == "" {
		v.Subject = c.Request.Name
	}
	r.Violate(v)
}

// note returns a checker's own state for a task, which is forgotten with the task.
func note[T any](r *Run, t *Task) *T {
	if t.notes[r.slot] == nil {
		t.notes[r.slot] = new(T)
	}
	return t.notes[r.slot].(*T)
}
