package invariants

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// What one run keeps, however long it is.
const (
	maxPerFinding   = 3
	maxPerInvariant = 100
	maxDoubts       = 20
)

// The parts of a history that most checkers meet.
type (
	// A Task is what is known of one task so far.
	Task = history.Task
	// A Call is a request and what has come of it so far.
	Call = history.Call
	// An Effect is one change that a call made upstream.
	Effect = history.Effect
)

// A Run is a checker's view of the run being judged, and where it says what it found.
type Run struct {
	// History already holds the event that is being observed. Checkers only read it.
	*history.History

	judge     *Judge
	name      string
	slot      history.Slot
	exercised bool
	doubted   bool
	found     []Violation
}

// Exercise notes that the run has put the promise to a test.
func (r *Run) Exercise() { r.exercised = true }

// Violate notes a broken promise. It fills in the invariant's name, which also
// stands in for a missing code, and sorts the cited events, dropping zeros. Of
// violations that are one finding, the first few are kept. One that rests on
// a guess of the stand-ins becomes a doubt.
func (r *Run) Violate(v Violation) {
	if guess := r.judge.guessBehind(v); guess != nil && !v.Evident {
		doubt := *guess
		doubt.Reason = r.name + " may be broken, but that rests on a guess: " + doubt.Reason
		r.Doubt(doubt)
		return
	}
	r.exercised = true
	v.Invariant = r.name
	v.Code = cmp.Or(v.Code, event.Code(r.name))
	alike := 0
	for _, earlier := range r.found {
		if earlier.SameFinding(v) {
			alike++
		}
	}
	v.Events = slices.DeleteFunc(append([]int{}, v.Events...), func(n int) bool { return n == 0 })
	slices.Sort(v.Events)
	v.Events = slices.Compact(v.Events)
	if task := cmp.Or(v.Task, r.judge.taskAtHand()); r.judge.watcher != nil && task != "" {
		r.judge.watcher.Violated(task, v)
	}
	if alike < maxPerFinding && len(r.found) < maxPerInvariant {
		r.found = append(r.found, v)
	}
}

// Doubt makes the run inconclusive, unless it breaks an invariant.
func (r *Run) Doubt(d event.Doubt) {
	r.doubted = true
	r.judge.doubtAbout(r.name, d)
}

// Recovered offers the run's figure. The slowest is kept.
func (r *Run) Recovered(recovery Recovery) {
	if recovery.Took > r.judge.recovery.Took {
		r.judge.recovery = recovery
	}
}

// Blame notes a promise that one call broke. It cites the call, whose name stands in for a missing subject.
func (r *Run) Blame(c *Call, v Violation) {
	v.Task = c.Task.Name
	v.Subject = cmp.Or(v.Subject, c.Request.Name)
	v.Events = append(v.Events, c.N)
	r.Violate(v)
}

// Restate gives a new message to the violation that a call was blamed for, when its harm has grown since.
func (r *Run) Restate(blamed *Call, subject, message string) {
	for i, v := range r.found {
		if v.Subject == subject && slices.Contains(v.Events, blamed.N) {
			r.found[i].Message = message
		}
	}
}

// End does nothing, so that a checker which embeds its Run needs none of its own.
func (r *Run) End() {}

// Note returns a checker's own state for a task, which is forgotten with the
// task. A checker must ask for the same type each time.
func Note[T any](r *Run, t *Task) *T { return history.Note[T](r.slot, t) }
