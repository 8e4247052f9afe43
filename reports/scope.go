package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/reports/result"
)

func named(name, value string) result.Line { return result.Line{Name: name, Value: value} }

// scope says what was tested and what was not, as labelled lines that each
// list at most limit names.
func (r *report) scope(limit int) (lines []result.Line) {
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, named(label, text))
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
	add("not exercised", some(byStatus[result.NotExercised], 2*limit))
	add("never fired", some(silent, limit))
	add("gave up after", r.giveUps(limit))
	if len(r.Reached) > 0 {
		add("reached", format.Count(len(r.Reached), "state"))
	}
	add("never reached", some(r.Unreached, limit))
	return append(lines, r.skipSummary(limit)...)
}

// giveUps names a few of the single passing faults that ended a task.
func (r *report) giveUps(limit int) string {
	const faultsEach = 3
	var calls []string
	for _, g := range r.GaveUp {
		calls = append(calls, fmt.Sprintf("%s (%s)", g.Call, some(g.Faults, faultsEach)))
	}
	if calls == nil {
		return ""
	}
	return "one passing fault in " + some(calls, limit/3) + ". To forbid that: survives: [passing-fault]"
}

// skipSummary keeps to one line, where a line for each reason would bury the verdict.
func (r *report) skipSummary(limit int) []result.Line {
	groups := r.skips()
	if len(groups) < 3 {
		return r.skipLines(limit / 2)
	}
	var needs []string
	for _, group := range groups {
		needs = append(needs, strings.TrimPrefix(group.reason, "needs "))
	}
	return []result.Line{named("skipped", format.Count(len(r.Skipped), "scenario")+" that need "+some(needs, limit))}
}

func (r *report) skipLines(limit int) (lines []result.Line) {
	for _, group := range r.skips() {
		lines = append(lines, named("skipped", some(group.scenarios, limit)+": "+group.reason))
	}
	return lines
}

// breadth counts the faults, steps and cases of the runs that were judged.
func (r *report) breadth() string {
	faults, steps, cases := map[string]bool{}, map[[2]string]bool{}, map[string]bool{}
	for _, cell := range r.Cells {
		if cell.Fault == "" || cell.Outcome == invariants.Inconclusive && cell.Runs == 1 {
			continue
		}
		faults[cell.Fault] = true
		cases[cell.Case] = true
		if cell.Step != "" {
			steps[[2]string{cell.Case, cell.Step}] = true
		}
	}
	if len(faults) == 0 || r.Judged() == 0 {
		return ""
	}
	text := format.Count(len(faults), "fault")
	if len(steps) > 0 {
		text += " at " + format.Count(len(steps), "step")
	}
	if len(cases) > 1 {
		text += " of " + format.Count(len(cases), "case")
	}
	return text
}

type skipGroup struct {
	reason    string
	scenarios []string
}

func (r *report) skips() (groups []skipGroup) {
	for _, skipped := range r.Skipped {
		i := slices.IndexFunc(groups, func(g skipGroup) bool { return g.reason == skipped.Reason })
		if i < 0 {
			i = len(groups)
			groups = append(groups, skipGroup{reason: skipped.Reason})
		}
		groups[i].scenarios = append(groups[i].scenarios, skipped.Scenario)
	}
	return groups
}

// changes words the comparison with a baseline, as labelled lines.
func changes(c *result.Comparison) []result.Line {
	if c == nil {
		return nil
	}
	counts := fmt.Sprintf("%d new, %d fixed, %d unchanged", len(c.New), len(c.Fixed), len(c.Unchanged))
	lines := []result.Line{named("baseline", counts)}
	for _, f := range c.Fixed {
		lines = append(lines, named("fixed", f.Invariant+": "+f.Message))
	}
	for _, f := range c.Untested {
		lines = append(lines, named("not retested", f.Invariant+": "+f.Message))
	}
	for _, d := range c.Drills {
		lines = append(lines, named("changed", fmt.Sprintf("%s %s: %s → %s", d.Drill, d.Figure, d.Before, d.After)))
	}
	return lines
}

// remarks lists what was accepted, what changed and what else the user should know.
func (r *report) remarks() (lines []result.Line) {
	if slow := r.Slowest; slow != nil {
		lines = append(lines, named("slowest", fmt.Sprintf("a recovery of %s in %s; the agent's own timeout ends %s after %s",
			format.SpanMS(slow.MS), slow.Scenario, slow.Call, format.SpanMS(slow.TimeoutMS))))
	}
	for _, f := range r.Accepted {
		lines = append(lines, named("accepted", fmt.Sprintf("%s: %s (%s)", f.Invariant, f.Message, f.Accepted)))
	}
	for _, d := range r.AcceptedDoubts {
		what := format.Count(d.Runs, "inconclusive run")
		if d.OfCase() {
			what = string(d.Code)
		}
		lines = append(lines, named("accepted", fmt.Sprintf("%s: %s (%s)", what, d.Reason, d.Accepted)))
	}
	for _, entry := range r.Stale {
		lines = append(lines, named("stale", stale(entry)))
	}
	lines = append(lines, changes(r.Comparison)...)
	for _, incident := range r.Incidents {
		lines = append(lines, named(string(incident.Outcome), incident.Account))
	}
	for _, note := range r.Notes {
		lines = append(lines, named("note", note))
	}
	return lines
}
