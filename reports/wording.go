package reports

import (
	"fmt"
	"slices"
	"strings"
	"time"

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
	if accepted := len(r.Accepted) + len(r.AcceptedDoubts); accepted > 0 {
		parts = append(parts, number(accepted)+" accepted")
	}
	if r.Shard.Index > 0 {
		parts = append(parts, fmt.Sprintf("shard %d/%d", r.Shard.Index, r.Shard.Of))
	}
	return strings.Join(append(parts, span(time.Duration(r.ElapsedMS)*time.Millisecond)), " · ")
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
	if !slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Case != inCase }) {
		inCase = ""
	}
	return joinSet(" · ", joinSet(" ", scenario, title), inCase)
}

func (r *Result) novelty(f *Finding) string {
	switch {
	case r.Comparison == nil:
		return ""
	case hasFinding(r.Comparison.New, f.ID):
		return "new since the baseline"
	}
	return "also in the baseline"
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

func (r *Result) doubtRuns(d *Doubt) string {
	place := r.place(d.Scenario, d.Title, d.Case)
	if d.Runs > 1 {
		return joinSet(", such as ", count(d.Runs, "run"), place)
	}
	return place
}

func (a Accept) stale() string {
	return "The accept entry “" + joinSet(" ", a.Invariant, a.Subject, a.Cause, a.Doubt) + "” matched nothing. If that is fixed, remove it from mishap.yaml."
}

// scope says what was tested and what was not, as labelled lines that each
// list at most limit names.
func (r *Result) scope(limit int) (lines []figure) {
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, figure{label, text})
		}
	}
	byStatus := map[string][]string{}
	for _, c := range r.Invariants {
		byStatus[c.Status] = append(byStatus[c.Status], c.Name)
	}
	var silent []string
	for _, m := range r.Mechanisms {
		if m.NeverFired {
			silent = append(silent, m.Name)
		}
	}
	add("tested", r.breadth())
	add("held", some(byStatus[string(invariants.Held)], 2*limit))
	add("not exercised", some(byStatus[NotExercised], 2*limit))
	add("never fired", some(silent, limit))
	if len(r.Reached) > 0 {
		add("reached", count(len(r.Reached), "state"))
	}
	add("never reached", some(r.Unreached, limit))
	return append(lines, r.skipSummary(limit)...)
}

// skipSummary keeps to one line, where a line for each reason would bury the verdict.
func (r *Result) skipSummary(limit int) []figure {
	groups := r.skips()
	if len(groups) < 3 {
		return r.skipLines(limit / 2)
	}
	var needs []string
	for _, group := range groups {
		needs = append(needs, strings.TrimPrefix(group.reason, "needs "))
	}
	return []figure{{"skipped", count(len(r.Skipped), "scenario") + " that need " + some(needs, limit)}}
}

func (r *Result) skipLines(limit int) (lines []figure) {
	for _, group := range r.skips() {
		lines = append(lines, figure{"skipped", some(group.scenarios, limit) + ": " + group.reason})
	}
	return lines
}

// breadth counts the faults, steps and cases of the runs that were judged.
func (r *Result) breadth() string {
	faults, steps, cases := map[string]bool{}, map[[2]string]bool{}, map[string]bool{}
	for _, cell := range r.Cells {
		if cell.Fault == "" || cell.Outcome == invariants.Inconclusive && cell.Runs == 1 {
			continue
		}
		faults[cell.Fault], cases[cell.Case] = true, true
		if cell.Step != "" {
			steps[[2]string{cell.Case, cell.Step}] = true
		}
	}
	if len(faults) == 0 || r.judged() == 0 {
		return ""
	}
	text := count(len(faults), "fault")
	if len(steps) > 0 {
		text += " at " + count(len(steps), "step")
	}
	if len(cases) > 1 {
		text += " of " + count(len(cases), "case")
	}
	return text
}

type skipGroup struct {
	reason    string
	scenarios []string
}

func (r *Result) skips() (groups []skipGroup) {
	var at map[string]int
	for _, skipped := range r.Skipped {
		group := skipGroup{skipped.Reason, []string{skipped.Scenario}}
		if old := entry(&groups, &at, group, func(g *skipGroup) string { return g.reason }); old != nil {
			old.scenarios = append(old.scenarios, skipped.Scenario)
		}
	}
	return groups
}

// changes words the comparison with a baseline, as labelled lines.
func (c *Comparison) changes() []figure {
	if c == nil {
		return nil
	}
	lines := []figure{{"baseline", fmt.Sprintf("%d new, %d fixed, %d unchanged", len(c.New), len(c.Fixed), len(c.Unchanged))}}
	for _, f := range c.Fixed {
		lines = append(lines, figure{"fixed", f.Invariant + ": " + f.Message})
	}
	for _, f := range c.Untested {
		lines = append(lines, figure{"not retested", f.Invariant + ": " + f.Message})
	}
	for _, d := range c.Drills {
		lines = append(lines, figure{"changed", fmt.Sprintf("%s %s: %s → %s", d.Drill, d.Figure, d.Before, d.After)})
	}
	return lines
}
