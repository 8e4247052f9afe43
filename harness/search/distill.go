package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

// A distiller is the job that makes scenarios of incidents.
type distiller struct {
	*job
	evidence *Evidence
	dir      string
	cases    []fittedCase
	// runs holds those that were made, by what they played: incidents may share their faults.
	runs    map[string]*played
	counted map[*played]bool
}

// An inquiry is what was done about one incident.
type inquiry struct {
	*Incident
	// fits has the incident on each case that it fits best.
	fits []placedIncident
	// own are the runs of its own faults, and near the others.
	own, near []*played
	// unplayed counts the scenarios near it that were over the budget.
	unplayed int
	// hit is the run that shows it again, by that violation.
	hit       *played
	violation invariants.Violation
}

// A placedIncident is an incident as a scenario for one case.
type placedIncident struct {
	fittedCase
	scenario *scenarios.Scenario
	// call is the case's name for the one that the incident's problem is about, if it has one.
	call string
	// leftOut says which faults have no place, and why.
	leftOut []string
}

// Distill plays each incident's failures, and searches near those that do not show their problem again.
// It saves a scenario for each finding in dir, under a new number, cut down to the faults
// that it needs. Of an incident that breaks nothing, all that has a place is saved.
func (s *Suite) Distill(ctx context.Context, evidence *Evidence, dir string) (*reports.Result, error) {
	d := &distiller{
		job: s.newJob("distill"), evidence: evidence, dir: dir, runs: map[string]*played{}, counted: map[*played]bool{},
	}
	d.keepAll, d.everyWay = true, true
	d.number = func(_ *reports.Finding, scenario *scenarios.Scenario) error { return d.save(scenario) }
	d.result.Notes = append(d.result.Notes, evidence.Notes...)
	inquiries, err := d.inquireAll(ctx)
	if err != nil {
		return d.stopped(ctx, err)
	}
	result, err := d.finish(ctx)
	if err != nil || result.Interrupted {
		return result, err
	}
	for _, q := range inquiries {
		if err := d.conclude(q); err != nil {
			return nil, err
		}
	}
	result.Finish(d.Accept, d.elapsed())
	return result, nil
}

func (d *distiller) inquireAll(ctx context.Context) (inquiries []*inquiry, _ error) {
	for index := range d.Cases {
		c := &d.Cases[index]
		if c.Costly() {
			continue
		}
		subject, _, err := d.baseline(ctx, c, orderOf(0, index, 0))
		if err != nil {
			return nil, err
		} else if subject != nil { // otherwise the stale baseline says it all
			d.cases = append(d.cases, fittedCase{c, subject})
		}
	}
	for i := range d.evidence.Incidents {
		q := &inquiry{Incident: &d.evidence.Incidents[i]}
		if err := d.inquire(ctx, q); err != nil {
			return nil, err
		}
		inquiries = append(inquiries, q)
	}
	return inquiries, nil
}

func (d *distiller) inquire(ctx context.Context, q *inquiry) (err error) {
	if q.fits, err = d.bestFits(ctx, q.Incident); err != nil {
		return err
	}
	for _, fit := range q.fits {
		if len(fit.scenario.Faults) == 0 && (len(fit.leftOut) > 0 || q.Problem.Invariant == "") {
			continue
		}
		for trials := []trial{newTrial(fit.Case, fit.scenario, 0)}; len(trials) > 0; {
			runs, err := d.playAll(ctx, trials)
			if err == nil {
				err = d.countOnce(runs[0])
			}
			if err != nil {
				return err
			}
			q.own, trials = append(q.own, runs[0]), nil
			q.consider(fit, runs[0])
			for _, next := range (planned{trial: runs[0].trial}).following(runs[0]) {
				trials = append(trials, next.trial)
			}
		}
	}
	if q.hit != nil || q.Problem.Invariant == "" || !slices.ContainsFunc(q.own, (*played).judged) {
		return nil
	}
	return d.searchNear(ctx, q)
}

func (p *played) judged() bool { return p.judgement.Verdict != invariants.Inconclusive }

// consider takes a run for the hit if it is the first to break what the incident did or, if that broke nothing, anything.
func (q *inquiry) consider(fit placedIncident, p *played) {
	for _, v := range p.judgement.Violations {
		same := v.Invariant == cmp.Or(q.Problem.Invariant, v.Invariant) && v.Subject == cmp.Or(fit.call, v.Subject)
		if same && q.hit == nil {
			q.hit, q.violation = p, v
		}
	}
}

// bestFits places an incident on the cases on which the fewest of its faults have no place.
func (d *distiller) bestFits(ctx context.Context, in *Incident) (best []placedIncident, _ error) {
	title := "the failures of " + d.evidence.Name
	if d.evidence.Tasks > 1 {
		title += ", task " + in.Task
	}
	for _, c := range d.cases {
		read := scenarios.ReadIncident(in.Tape, (in.Tape.Header.Reference == nil) == (c.Header.Reference == nil))
		fitting := c.subject.Fit(read)
		fit := placedIncident{fittedCase: c, scenario: &scenarios.Scenario{
			Version: scenarios.Version, ID: "incident", Title: title, Model: read.Model, Faults: fitting.Faults,
		}}
		if name := cmp.Or(fitting.Renamed[in.Problem.Subject], in.Problem.Subject); c.subject.Makes(name) {
			fit.call = name
		}
		if err := d.dropMisfits(ctx, &fit); err != nil {
			return nil, err
		}
		if len(best) == 0 || len(fit.leftOut) == len(best[0].leftOut) {
			best = append(best, fit)
		} else if len(fit.leftOut) < len(best[0].leftOut) {
			best = []placedIncident{fit}
		}
	}
	return best, nil
}

// dropMisfits drops the faults that have no place on this agent, for which `mishap run` would refuse the scenario.
func (d *distiller) dropMisfits(ctx context.Context, fit *placedIncident) error {
	for s := fit.scenario; len(s.Faults) > 0; {
		s.Faults[0].Then = false
		misfit, err := d.misfit(ctx, fit.fittedCase, s)
		if err != nil || misfit == nil {
			return err
		}
		fit.leftOut = append(fit.leftOut, fmt.Sprintf("%s is left out: %s", s.Faults[misfit.Rule].Fault, misfit.Problem))
		s.Faults = slices.Delete(slices.Clone(s.Faults), misfit.Rule, misfit.Rule+1)
	}
	return nil
}

// playAll makes the runs of those trials that have had none, side by side. It counts none of them.
func (d *distiller) playAll(ctx context.Context, trials []trial) ([]*played, error) {
	key := func(t trial) string { return fmt.Sprintln(t.Name, t.model, t.scenario.Faults) }
	runs := make([]*played, len(trials))
	var fresh []int
	for i, t := range trials {
		if runs[i] = d.runs[key(t)]; runs[i] == nil {
			fresh = append(fresh, i)
			trials[i].order = orderOf(1, d.done+i, 0)
		}
	}
	err := inParallel(ctx, d.workers(), fresh, func(ctx context.Context, i int) (_ []int, err error) {
		if runs[i], err = d.playFast(ctx, trials[i]); err == nil {
			runs[i], err = d.ruleOutChance(ctx, runs[i])
		}
		return nil, err
	})
	for i, t := range trials {
		d.runs[key(t)] = runs[i]
		d.advance(0)
	}
	return runs, err
}

func (d *distiller) countOnce(p *played) error {
	if d.counted[p] {
		return nil
	}
	d.counted[p] = true
	return d.count(p)
}

// save gives a scenario the number of one in the folder that plays the same, or a new one.
func (d *distiller) save(scenario *scenarios.Scenario) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	existing, err := scenarios.ReadDir(d.dir, d.Faults...)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(existing, func(other *scenarios.Scenario) bool {
		return other.Case == scenario.Case && cmp.Or(other.Model, scenario.Model) == scenario.Model &&
			slices.Equal(other.Faults, scenario.Faults)
	}); i >= 0 {
		scenario.ID = existing[i].ID
		return nil
	}
	path, err := scenarios.Save(d.dir, scenario, d.Faults...)
	d.result.Notes = append(d.result.Notes, fmt.Sprintf("Saved %s. From now on `mishap run` plays it.", path))
	return err
}
