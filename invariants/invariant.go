// Package invariants judges tapes. Each invariant is a pure fold over a run's
// events, so a tape gets the same verdict as it is written and years later.
package invariants

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// An Invariant is a promise that every run must keep.
type Invariant struct {
	Name    string `json:"name"`
	Promise string `json:"promise"`
	// Needs says what a run must have for the invariant to be exercised.
	Needs string `json:"needs"`
	// Routine means that a run in which nothing goes wrong exercises it, with
	// nothing declared, so that its holding says little about an agent.
	Routine bool `json:"-"`
	// New starts the fold over one run. It returns nil if there is nothing to check.
	New func(*Run) Checker `json:"-"`
}

// A Checker observes each event of a run in order, and then its end. It sees
// no telemetry, no background stream and nothing that a doubt has voided, and
// End is not called for a tape that was cut.
type Checker interface {
	Observe(*event.Event)
	End()
}

// A Settler is a [Checker] with conditions on how each task ends. Settle is
// called once per task, when nothing more will happen to it.
type Settler interface {
	Settle(*Task)
}

// A StoreObserver is a [Checker] that also sees the writes to the agent's own store. It is
// given each request, outcome and reply that is no part of the history.
type StoreObserver interface {
	ObserveStore(*event.Event)
}

// Verdict is the judgement on one run or many.
type Verdict string

// The verdicts.
const (
	Held         Verdict = "held"
	Violated     Verdict = "violated"
	Inconclusive Verdict = "inconclusive"
)

// A Violation is a broken invariant.
type Violation struct {
	Invariant string `json:"invariant"`
	// Code names the diagnosis, and stays the same when the wording changes.
	Code event.Code `json:"code,omitempty"`
	// Subject is what it happened to, such as "POST /refunds", and Cause a
	// short fixed word for why. Neither varies from run to run: violations
	// that agree in invariant, code, subject and cause are one finding.
	Subject string `json:"subject,omitempty"`
	Cause   string `json:"cause,omitempty"`
	Message string `json:"message"`
	// Fix says what works, in a sentence or two.
	Fix    string `json:"fix,omitempty"`
	Task   string `json:"task,omitempty"`
	Events []int  `json:"events"`
	// Evident means that the cited events show it, whichever steps of the plan they are.
	Evident bool `json:"-"`
}

// SameFinding reports whether two violations show one bug.
func (v Violation) SameFinding(other Violation) bool {
	return v.Invariant == other.Invariant && v.Code == other.Code && v.Subject == other.Subject &&
		v.Cause == other.Cause
}

// A Judgement is the result for one run.
type Judgement struct {
	Verdict    Verdict
	Violations []Violation
	Doubts     []event.Doubt
	Exercised  []string // names of the invariants that were tested, and not left in doubt
	// Activations holds each distinct [event.Report.Activation] of the run.
	Activations []string
	// Recovery is the run's slowest. It is zero if no timeout of the agent's ended a silence.
	Recovery Recovery
	// GaveUp is set if a task gave up after one passing fault, and the agent declares nothing that it survives.
	GaveUp *Setback
}

// A Recovery is the time that an agent lost to silent calls, each of which a timeout of its own ended.
type Recovery struct {
	Took time.Duration
	// Call names the one that it waited for longest, and Timeout is how long that was.
	Call    string
	Timeout time.Duration
}

// A Setback is a fault, and the call that it struck.
type Setback struct{ Fault, Call string }
