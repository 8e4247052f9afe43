package result

import (
	"cmp"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/internal/format"
)

// Finish sorts the result, sets aside what is accepted or flaky, and gives the verdict.
func (r *Result) Finish(accept []Accept, elapsed time.Duration) {
	r.ElapsedMS = elapsed.Milliseconds()
	r.Accept = slices.Clone(accept)
	r.places = places{}
	gate := gate{accept: accept, used: make([]bool, len(accept))}
	r.sortFindings(&gate)
	r.sortDoubts(&gate)
	r.Stale = nil
	for i, entry := range accept {
		// Part of a job cannot tell: the entry may be for another shard. Nor can one that judged nothing.
		if !gate.used[i] && !r.Partial() && !r.Interrupted && r.Judged() > 0 {
			r.Stale = append(r.Stale, entry)
		}
	}
	r.rate()
	r.sortLists()
	r.SortTasks(r.Tasks)

	switch {
	case len(r.Violations) > 0:
		r.Verdict = invariants.Violated
	case len(r.Doubts) > 0 || len(r.Flaky) > 0 || len(r.Missing) > 0 || r.Interrupted || r.Judged() == 0:
		r.Verdict = invariants.Inconclusive
	default:
		r.Verdict = invariants.Held
	}
}

// ExitCode is the process's exit status for the verdict.
func (r *Result) ExitCode() int {
	switch r.Verdict {
	case invariants.Held:
		return 0
	case invariants.Violated:
		return 1
	default:
		return 3
	}
}

// Partial reports whether the result covers only part of its job.
func (r *Result) Partial() bool { return r.Shard.Of > 1 }

// Judged counts the runs that got a verdict.
func (r *Result) Judged() int {
	judged := r.Runs - r.Inconclusive
	for _, doubt := range r.AcceptedDoubts {
		judged -= doubt.Runs
	}
	return judged
}

// AllFindings has each way of each finding apart, the flaky and the accepted ones included.
func (r *Result) AllFindings() []Finding { return slices.Concat(r.Ungrouped(), r.Flaky, r.Accepted) }

// Ungrouped has each way of each violation apart.
func (r *Result) Ungrouped() (ways []Finding) {
	for i := range r.Violations {
		ways = append(ways, r.Violations[i].Ways()...)
	}
	return ways
}

// AllDoubts includes the accepted ones.
func (r *Result) AllDoubts() []Doubt { return slices.Concat(r.Doubts, r.AcceptedDoubts) }

func (r *Result) sortFindings(g *gate) {
	findings := r.AllFindings()
	slices.SortFunc(findings, func(a, b Finding) int { return r.graverFirst(&a, &b) })
	r.Violations, r.Flaky, r.Accepted = nil, nil, nil
	for _, f := range findings {
		f.Accepted = g.reason(func(a Accept) bool { return a.coversFinding(&f) })
		switch {
		case f.Accepted != "":
			r.Accepted = append(r.Accepted, f)
		case f.Flaky:
			r.Flaky = append(r.Flaky, f)
		default:
			r.Violations = append(r.Violations, f)
		}
	}
	r.Violations = r.group(r.Violations)
}

// rank is the invariant's place in the list, which has the gravest first.
func (r *Result) rank(invariant string) int {
	return slices.IndexFunc(r.Invariants, func(c Coverage) bool { return c.Name == invariant })
}

func (r *Result) sortDoubts(g *gate) {
	doubts := r.AllDoubts()
	slices.SortFunc(doubts, func(a, b Doubt) int {
		return cmp.Or(falseFirst(!a.OfCase(), !b.OfCase()),
			cmp.Compare(b.Runs, a.Runs), cmp.Compare(a.Order, b.Order), cmp.Compare(a.ID, b.ID))
	})
	r.Doubts, r.AcceptedDoubts = nil, nil
	r.Inconclusive = 0
	for _, d := range doubts {
		var accepted []string
		for _, ground := range d.Grounds() {
			accepted = append(accepted, g.reason(func(a Accept) bool { return a.coversDoubt(&d, ground) }))
		}
		if slices.Contains(accepted, "") {
			d.Accepted = ""
			r.Doubts = append(r.Doubts, d)
			r.Inconclusive += d.Runs
		} else {
			d.Accepted = accepted[0]
			r.AcceptedDoubts = append(r.AcceptedDoubts, d)
		}
	}
}

func (r *Result) rate() {
	for i := range r.Invariants {
		switch c := &r.Invariants[i]; {
		case c.Violated > 0:
			c.Status = string(invariants.Violated)
		case c.Exercised > 0:
			c.Status = string(invariants.Held)
		default:
			c.Status = NotExercised
		}
	}
	for i := range r.Mechanisms {
		m := &r.Mechanisms[i]
		m.Rate = format.Ratio(m.Runs, r.Runs)
		m.NeverFired = m.Runs == 0
	}
}

func (r *Result) sortLists() {
	slices.SortFunc(r.Mechanisms, func(a, b Mechanism) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(r.GaveUp, func(a, b GiveUp) int { return cmp.Compare(a.Call, b.Call) })
	slices.SortFunc(r.Skipped, func(a, b Skipped) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Reason, b.Reason))
	})
	slices.SortFunc(r.Cells, func(a, b Cell) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Case, b.Case), cmp.Compare(a.Step, b.Step),
			cmp.Compare(a.Fault, b.Fault))
	})
	r.Map.sort()
	slices.SortStableFunc(r.Drills, func(a, b Drill) int { return cmp.Compare(a.Name, b.Name) })
	r.Skipped = slices.Compact(r.Skipped)
	r.Notes = union(nil, r.Notes)
	r.Reached = union(nil, r.Reached)
	r.Unreached = slices.DeleteFunc(union(nil, r.Unreached), func(state string) bool {
		_, reached := slices.BinarySearch(r.Reached, state)
		return reached
	})
}
