package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/reports/result"
)

// The sentences that every format shares.

// marks and colours stand for the verdicts.
var (
	marks   = map[invariants.Verdict]string{invariants.Held: "✓", invariants.Violated: "✗", invariants.Inconclusive: "?"}
	colours = map[invariants.Verdict]style{
		invariants.Held: green, invariants.Violated: red, invariants.Inconclusive: yellow,
	}
)

// headline follows the verdict: "2 findings in 9 of 212 runs · 840ms".
func (r *report) headline() string {
	var parts []string
	if r.Interrupted {
		parts = append(parts, "interrupted")
	}
	if len(r.Violations) > 0 {
		parts = append(parts, format.Count(len(r.Violations), "finding"))
	}
	if len(r.Flaky) > 0 {
		parts = append(parts, format.Count(len(r.Flaky), "flaky finding"))
	}
	if len(r.Missing) > 0 {
		parts = append(parts, format.Count(len(r.Missing), "shard")+" missing")
	}
	parts = append(parts, format.Count(r.Runs, "run"))
	if r.Inconclusive > 0 {
		parts = append(parts, format.Number(r.Inconclusive)+" could not be judged")
	}
	if doubts := r.caseDoubts(); doubts > 0 {
		parts = append(parts, format.Count(doubts, "doubt")+" about every run")
	}
	if accepted := len(r.Accepted) + len(r.AcceptedDoubts); accepted > 0 {
		parts = append(parts, format.Number(accepted)+" accepted")
	}
	if r.Shard.Index > 0 {
		parts = append(parts, fmt.Sprintf("shard %d/%d", r.Shard.Index, r.Shard.Of))
	}
	return strings.Join(append(parts, format.SpanMS(r.ElapsedMS)), " · ")
}

// gaps says why the result as a whole cannot pass, and what to do.
func (r *report) gaps() (gaps []string) {
	if len(r.Missing) > 0 {
		var shards []string
		for _, index := range r.Missing {
			shards = append(shards, fmt.Sprintf("%d/%d", index, r.Shard.Of))
		}
		gaps = append(gaps, fmt.Sprintf("No result for shard %s. Run the job with --shard %s, "+
			"and name its folder too.", some(shards, 8), shards[0]))
	}
	switch {
	case r.Interrupted && len(r.Violations) > 0:
		gaps = append(gaps, "The job was interrupted, so there may be more to find, "+
			"and these findings may not have been repeated or shrunk.")
	case r.Interrupted:
		gaps = append(gaps, "The job was interrupted, so nothing was shown to hold. Let it finish, "+
			"or make it smaller.")
	case r.Runs == 0 && r.Partial():
		gaps = append(gaps, "Nothing was run in this part of the job. Use fewer shards.")
	case r.Runs == 0:
		gaps = append(gaps, "Nothing was run, so nothing was shown to hold. "+
			"Check that some scenario applies to this target.")
	case r.Judged() == 0 && r.Inconclusive == 0:
		gaps = append(gaps, "No run could be judged, so nothing was shown to hold. "+
			"Fix at least one of the accepted doubts.")
	}
	return gaps
}

// circumstances is the line under a finding's message.
func (r *report) circumstances(f *Finding) string {
	var when, more string
	if f.When == result.IfModelRetries {
		when = "only " + result.IfModelRetries
	} else if len(f.Faults) > 0 && !f.Flaky {
		when = result.Always
	}
	switch {
	case f.Runs == 2:
		more = "1 more run shows the same"
	case f.Runs > 2:
		more = format.Number(f.Runs-1) + " more runs show the same"
	}
	return joinSet(" · ", r.place(f.Scenario, f.Title, f.Case), when, more, r.novelty(f))
}

// place names a run. It gives the case only if there is more than one.
func (r *report) place(scenario, title, inCase string) string {
	if !slices.ContainsFunc(r.Cells, func(c result.Cell) bool { return c.Case != inCase }) {
		inCase = ""
	}
	return joinSet(" · ", joinSet(" ", scenario, title), inCase)
}

func (r *report) novelty(f *Finding) string {
	switch {
	case r.Comparison == nil:
		return ""
	case slices.ContainsFunc(r.Comparison.New, func(other Finding) bool { return other.ID == f.ID }):
		return "new since the baseline"
	}
	return "also in the baseline"
}

// labels is the second line under a finding's message.
func labels(f *Finding) string {
	return joinSet(" · ", label(result.Label{Code: f.Code, Subject: f.Subject}), otherFaults(f))
}

// relation says what one of a finding's ways is to it.
func relation(f, way *Finding) string {
	if f.Follows(way) {
		return "As a result"
	}
	return "Also"
}

// causeBeyondCode is a finding's cause, unless its code says as much.
func causeBeyondCode(f *Finding) string {
	if strings.Contains(string(f.Code), f.Cause) {
		return ""
	}
	return f.Cause
}

// otherFaults says what else shows a finding, if anything does.
func otherFaults(f *Finding) string {
	others := slices.DeleteFunc(slices.Clone(f.ShownBy),
		func(name string) bool { return slices.Contains(f.Faults, name) })
	if len(others) == 0 {
		return ""
	}
	return "also under " + some(others, 6)
}

const flakyAdvice = "It did not recur when the run was repeated. Look for a race, or for state that outlives a run."

// doubtContext is the line under a doubt's reason.
func (r *report) doubtContext(d *result.Doubt) string {
	place := r.place(d.Scenario, d.Title, d.Case)
	if d.OfCase() {
		place = joinSet(" · ", "every run", place)
	} else if d.Runs > 1 {
		place = joinSet(", such as ", format.Count(d.Runs, "run"), place)
	}
	return joinSet(" · ", place, label(d.Grounds()[0].Label))
}

// label is written as the start of the accept entry that would match.
func label(l result.Label) string {
	switch {
	case l.Code == "":
		return ""
	case l.Subject == "":
		return fmt.Sprintf("{code: %s}", l.Code)
	}
	return fmt.Sprintf("{code: %s, subject: %q}", l.Code, l.Subject)
}

func stale(a Accept) string {
	return "The accept entry “" + joinSet(" ", string(a.Code), a.Invariant, a.Subject, a.Cause, a.Doubt) +
		"” matched nothing. If that is fixed, remove it from mishap.yaml."
}
