package result

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
)

// A Task is one of a tape's many, which broke an invariant or is in doubt.
type Task struct {
	Tape string `json:"tape"`
	ID   string `json:"task"`
	// About is the start of what its user asked for.
	About   string             `json:"about"`
	Verdict invariants.Verdict `json:"verdict"`
	// Problems has each kind once, the worst first.
	Problems []Problem `json:"problems"`
}

// A Problem is a violation in a task, or a doubt about it.
type Problem struct {
	Verdict invariants.Verdict `json:"verdict"`
	// Invariant is empty for a doubt that is about none in particular.
	Invariant string `json:"invariant,omitempty"`
	Label
	Cause   string `json:"cause,omitempty"`
	Message string `json:"message"`
	Events  []int  `json:"events"`
}

// Same reports whether two problems show one bug.
func (p Problem) Same(other Problem) bool {
	return p.Verdict == other.Verdict && p.Invariant == other.Invariant && p.Label == other.Label && p.Cause == other.Cause
}

// SortTasks puts the worst first: by the gravest problem, and then by their number.
func (r *Result) SortTasks(tasks []Task) {
	worse := func(a, b Problem) int {
		return cmp.Or(cmp.Compare(severity(b.Verdict), severity(a.Verdict)),
			falseFirst(a.Invariant == "", b.Invariant == ""), cmp.Compare(r.rank(a.Invariant), r.rank(b.Invariant)))
	}
	for i := range tasks {
		slices.SortStableFunc(tasks[i].Problems, worse)
		tasks[i].Verdict = tasks[i].Problems[0].Verdict
	}
	slices.SortStableFunc(tasks, func(a, b Task) int {
		return cmp.Or(worse(a.Problems[0], b.Problems[0]), cmp.Compare(len(b.Problems), len(a.Problems)))
	})
}

// An Outcome is how near an incident came to happening again.
type Outcome string

// The outcomes.
const (
	Reproduced    Outcome = "reproduced"     // by its own failures
	Nearby        Outcome = "nearby"         // only with a fault moved, changed or added
	NotReproduced Outcome = "not-reproduced" // in any run that was made
	Unjudged      Outcome = "unjudged"       // its runs were inconclusive, or none could be made
)

// An Incident is what came of playing one task's failures on an agent.
type Incident struct {
	Task    string  `json:"task"`
	Outcome Outcome `json:"outcome"`
	// Scenario is the id of the one that was saved for it, if any.
	Scenario string `json:"scenario,omitempty"`
	// Alike counts the other tasks that failed in the same way, and Searched the runs that were made near it.
	Alike    int `json:"alike"`
	Searched int `json:"searched"`
	// Account says what was done, in sentences.
	Account string `json:"account"`
}
