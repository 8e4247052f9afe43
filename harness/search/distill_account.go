package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

// conclude says what came of an inquiry, once the findings have been confirmed and saved.
func (d *distiller) conclude(q *inquiry) (err error) {
	told := result.Incident{Task: q.Task, Outcome: result.Unjudged, Alike: q.Alike, Searched: len(q.near)}
	var outcome string
	switch {
	case q.hit != nil:
		outcome = d.tellHit(q, &told)
	case slices.ContainsFunc(q.own, (*played).judged):
		outcome, err = d.tellMiss(q, &told)
	case len(q.own) > 0 || len(q.fits) == 0:
		outcome = "No run of it could be judged."
	default:
		outcome = "Nothing of it could be played."
		d.doubtUntested(q, "none of its failures has a place in the recording")
	}
	sentences := []string{q.evidenceText(), outcome}
	if len(q.fits) > 0 {
		for _, leftOut := range q.fits[0].leftOut {
			sentences = append(sentences, "Its "+leftOut+".")
		}
	}
	told.Account = strings.Join(sentences, " ")
	d.result.Incidents = append(d.result.Incidents, told)
	return err
}

func (q *inquiry) evidenceText() string {
	who := "Task " + q.Task
	if q.Alike > 0 {
		who += fmt.Sprintf(", like %d more,", q.Alike)
	}
	switch p := q.Problem; {
	case p.Invariant == "":
		return who + " had failures."
	case p.Verdict == invariants.Violated:
		return who + " broke " + q.problemText() + "."
	}
	return who + " may have broken " + q.problemText() + "."
}

func (q *inquiry) problemText() string {
	if q.Problem.Subject == "" {
		return q.Problem.Invariant
	}
	return q.Problem.Invariant + " at " + q.Problem.Subject
}

func (d *distiller) tellHit(q *inquiry, told *result.Incident) string {
	findings := d.result.AllFindings()
	f := findings[slices.IndexFunc(findings, func(f result.Finding) bool { return f.SameFinding(q.violation) })]
	faults := scenarios.Describe(q.hit.scenario.Faults)
	if f.Flaky {
		return fmt.Sprintf("The agent broke %s once (%s), but not when that was repeated.", f.Invariant, faults)
	}
	told.Scenario = f.Scenario
	if len(q.near) == 0 {
		told.Outcome = result.Reproduced
		return fmt.Sprintf("Played on the agent (%s), it breaks %s: see %s.", faults, f.Invariant, f.Scenario)
	}
	told.Outcome = result.Nearby
	if model := q.hit.scenario.Model; model != q.own[0].scenario.Model {
		faults += ", model: " + string(model)
	}
	return fmt.Sprintf("As the tape shows it (%s), it does not break %s on the agent. Run %d of a search near it does (%s): "+
		"see %s. That may not be what happened.",
		scenarios.Describe(q.own[0].scenario.Faults), f.Invariant, len(q.near), faults, f.Scenario)
}

func (d *distiller) tellMiss(q *inquiry, told *result.Incident) (string, error) {
	first := q.own[slices.IndexFunc(q.own, (*played).judged)]
	tested := func(p *played) bool { return p.judged() && slices.Contains(p.judgement.Exercised, q.Problem.Invariant) }
	switch {
	case len(q.fits[0].leftOut) > 0:
		d.doubtUntested(q, "some of its failures have no place in the recording")
	case q.Problem.Invariant != "" && !slices.ContainsFunc(slices.Concat(q.own, q.near), tested):
		d.doubtUntested(q, "no run put "+q.Problem.Invariant+" to the test")
	default:
		told.Outcome = result.NotReproduced
	}
	text := fmt.Sprintf("Played on the agent (%s), it %s.%s", scenarios.Describe(first.scenario.Faults),
		cmp.Or(prefixed("does not break ", q.Problem.Invariant), "breaks nothing"), q.searchText())
	broke := func(p *played) bool { return p.judgement.Verdict == invariants.Violated }
	if len(first.scenario.Faults) == 0 || slices.ContainsFunc(q.own, broke) {
		return text, nil
	}
	guard := *first.scenario
	err := d.save(&guard)
	told.Scenario = guard.ID
	return text + " " + guard.ID + " keeps it as a test.", err
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// searchText tells of a search that found nothing.
func (q *inquiry) searchText() string {
	if len(q.near) == 0 {
		return ""
	}
	var others []string
	unjudged := 0
	for _, p := range q.near {
		if !p.judged() {
			unjudged++
		}
		for _, v := range p.judgement.Violations {
			others = append(others, v.Invariant+prefixed(" at ", v.Subject))
		}
	}
	text := fmt.Sprintf(" Neither did a search of %d runs, each with one fault changed, moved or added", len(q.near))
	if unjudged > 0 {
		text += fmt.Sprintf("; %d of them could not be judged", unjudged)
	}
	if q.unplayed > 0 {
		text += fmt.Sprintf("; %d more such runs were not made", q.unplayed)
	}
	if slices.Sort(others); len(others) > 0 {
		text += ". Some broke something else, which `mishap sweep --depth 2` looks into: " +
			strings.Join(slices.Compact(others), ", ")
	}
	return text + "."
}

func (d *distiller) doubtUntested(q *inquiry, reason string) {
	d.result.DoubtCase("", event.Doubt{
		Code: event.CodeIncidentUntested, Subject: q.Task,
		Reason: "task " + q.Task + " was not reproduced, but " + reason,
		Remedy: "Record a good run that uses the same tools as that task, and name it with --tape.",
	})
}
