package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
)

// The sentences that every format shares.

const (
	markHeld         = "✓"
	markViolated     = "✗"
	markInconclusive = "?"
)

func mark(verdict invariants.Verdict) string {
	switch verdict {
	case invariants.Held:
		return markHeld
	case invariants.Violated:
		return markViolated
	default:
		return markInconclusive
	}
}

// headline follows the verdict: "2 findings in 9 of 212 runs · 840ms".
func (r *Result) headline() string {
	var parts []string
	if r.Interrupted {
		parts = append(parts, "interrupted")
	}
	if len(r.Violations) > 0 {
		parts = append(parts, count(len(r.Violations), "finding"))
	}
	if len(r.Flaky) > 0 {
		parts = append(parts, count(len(r.Flaky), "flaky finding"))
	}
	if len(r.Missing) > 0 {
		parts = append(parts, count(len(r.Missing), "shard")+" missing")
	}
	parts = append(parts, count(r.Runs, "run"))
	if r.Inconclusive > 0 {
		parts = append(parts, number(r.Inconclusive)+" could not be judged")
	}
	if doubts := r.caseDoubts(); doubts > 0 {
		parts = append(parts, count(doubts, "doubt")+" about every run")
	}
	if accepted := len(r.Accepted) + len(r.AcceptedDoubts); accepted > 0 {
		parts = append(parts, number(accepted)+" accepted")
	}
	if r.Shard.Index > 0 {
		parts = append(parts, fmt.Sprintf("shard %d/%d", r.Shard.Index, r.Shard.Of))
	}
	return strings.Join(append(parts, spanMS(r.ElapsedMS)), " · ")
}

// gaps says why the result as a whole cannot pass, and what to do.
func (r *Result) gaps() (gaps []string) {
	if len(r.Missing) > 0 {
		var shards []string
		for _, index := range r.Missing {
			shards = append(shards, fmt.Sprintf("%d/%d", index, r.Shard.Of))
		}
		gaps = append(gaps, fmt.Sprintf("No result for shard %s. Run the job with --shard %s, and name its folder too.", some(shards, 8), shards[0]))
	}
	switch {
	case r.Interrupted && len(r.Violations) > 0:
		gaps = append(gaps, "The job was interrupted, so there may be more to find, and these findings may not have been repeated or shrunk.")
	case r.Interrupted:
		gaps = append(gaps, "The job was interrupted, so nothing was shown to hold. Let it finish, or make it smaller.")
	case r.Runs == 0 && r.partial():
		gaps = append(gaps, "Nothing was run in this part of the job. Use fewer shards.")
	case r.Runs == 0:
		gaps = append(gaps, "Nothing was run, so nothing was shown to hold. Check that some scenario applies to this target.")
	case r.judged() == 0 && r.Inconclusive == 0:
		gaps = append(gaps, "No run could be judged, so nothing was shown to hold. Fix at least one of the accepted doubts.")
	}
	return gaps
}

// circumstances is the line under a finding's message.
func (r *Result) circumstances(f *Finding) string {
	var when, more string
	if f.When == IfModelRetries {
		when = "only " + IfModelRetries
	} else if len(f.Faults) > 0 && !f.Flaky {
		when = Always
	}
	switch {
	case f.Runs == 2:
		more = "1 more run shows the same"
	case f.Runs > 2:
		more = number(f.Runs-1) + " more runs show the same"
	}
	return joinSet(" · ", r.place(f.Scenario, f.Title, f.Case), when, more, r.novelty(f))
}

// place names a run. It gives the case only if there is more than one.
func (r *Result) place(scenario, title, inCase string) string {
	if !slices.ContainsFunc(r.cases, func(name string) bool { return name != inCase }) {
		inCase = ""
	}
	return joinSet(" · ", joinSet(" ", scenario, title), inCase)
}

func (r *Result) novelty(f *Finding) string {
	switch {
	case r.Comparison == nil:
		return ""
	case !r.Comparison.before[f.symptom()]:
		return "new since the baseline"
	}
	return "also in the baseline"
}

// labels is the second line under a finding's message.
func labels(f *Finding) string {
	return joinSet(" · ", Label{f.Code, f.Subject}.label(), otherFaults(f))
}

// otherFaults says what else shows a finding, if anything does.
func otherFaults(f *Finding) string {
	others := slices.DeleteFunc(slices.Clone(f.ShownBy), func(name string) bool { return slices.Contains(f.Faults, name) })
	if len(others) == 0 {
		return ""
	}
	return "also under " + some(others, 6)
}

const flakyAdvice = "It did not recur when the run was repeated. Look for a race, or for state that outlives a run."

// doubtContext is the line under a doubt's reason.
func (r *Result) doubtContext(d *Doubt) string {
	place := r.place(d.Scenario, d.Title, d.Case)
	if d.ofCase() {
		place = joinSet(" · ", "every run", place)
	} else if d.Runs > 1 {
		place = joinSet(", such as ", count(d.Runs, "run"), place)
	}
	return joinSet(" · ", place, Label{d.Code, d.Subject}.label())
}

// label is written as the start of the accept entry that would match.
func (l Label) label() string {
	switch {
	case l.Code == "":
		return ""
	case l.Subject == "":
		return fmt.Sprintf("{code: %s}", l.Code)
	}
	return fmt.Sprintf("{code: %s, subject: %q}", l.Code, l.Subject)
}

func (a Accept) stale() string {
	return "The accept entry “" + joinSet(" ", string(a.Code), a.Invariant, a.Subject, a.Cause, a.Doubt) + "” matched nothing. If that is fixed, remove it from mishap.yaml."
}
