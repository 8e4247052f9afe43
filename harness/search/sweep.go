package search

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

// SweepOptions bound a sweep.
type SweepOptions struct {
	// Depth is 1 for single faults, and 2 to add pairs.
	Depth int
	// Only, if set, is the id of one scenario. Just it and those that lead to it
	// are played, and their tapes kept.
	Only string
	// At, if set, keeps the first fault to the steps that have this text in their names.
	At string
}

// Sweep puts every fault that fits at every call and point of each case.
func (s *Suite) Sweep(ctx context.Context, o SweepOptions) (*reports.Result, error) {
	j := s.newJob("sweep", o)
	j.keepAll = o.Only != ""
	var steps []planned
	pieces, stepNames := 0, map[string]bool{}
	for index := range s.Cases {
		c := &s.Cases[index]
		if c.Costly() {
			continue
		}
		subject, baseline, err := j.baseline(ctx, c, orderOf(index, 0, 0))
		if err != nil {
			return j.stopped(ctx, err)
		}
		if subject == nil {
			continue
		}
		if baseline.judgement.Verdict == invariants.Violated && s.mine(0) && o.Only == "" {
			if err := j.count(baseline); err != nil {
				return nil, err
			}
		}
		all := subject.Sweep()
		if c.Budget.Swept != nil && o.Only == "" {
			all = slices.DeleteFunc(all, func(s *scenarios.Scenario) bool {
				return !slices.Contains(c.Budget.Swept, s.Faults[0].Fault)
			})
		}
		all = slices.DeleteFunc(all, func(s *scenarios.Scenario) bool {
			step := s.Faults[0].Step
			stepNames[step] = true
			return !strings.Contains(strings.ToLower(step), strings.ToLower(o.At))
		})
		// Parallel calls come in any order, so shards divide the scenarios by id.
		ids := make([]string, len(all))
		for i, scenario := range all {
			ids[i] = scenario.ID
		}
		slices.Sort(ids)
		for i, scenario := range all {
			rank, _ := slices.BinarySearch(ids, scenario.ID)
			if s.mine(pieces+rank) && o.leadsTo(scenario) {
				steps = append(steps, sweeper{subject, o}.plan(newTrial(c, scenario, orderOf(index, i+1, 0))))
			}
		}
		pieces += len(all)
	}
	if o.Only != "" && len(steps) == 0 {
		j.result.Notes = append(j.result.Notes,
			"This target's sweep has no scenario "+o.Only+". Copy its command from the report's map.")
	}
	if o.At != "" && pieces == 0 {
		j.result.Notes = append(j.result.Notes, fmt.Sprintf("No step has %q in its name. The steps are: %s.",
			o.At, strings.Join(slices.Sorted(maps.Keys(stepNames)), "; ")))
	} else if o.At != "" {
		j.result.Notes = append(j.result.Notes, fmt.Sprintf("Only the steps with %q in their names were swept.", o.At))
	}
	return j.complete(ctx, steps)
}

// A sweeper follows each single fault with the runs that its own run shows to be worth making.
type sweeper struct {
	subject *scenarios.Subject
	SweepOptions
}

// forGood is where a lasting variant's runs begin among a scenario's sequels.
const forGood = 1 << 14

func (w sweeper) plan(t trial) planned {
	return planned{t, func(p *played) (next []planned) {
		if lasting := w.subject.ForGood(t.scenario, &p.path); lasting != nil && w.leadsTo(lasting) {
			next = append(next, w.plan(newTrial(t.Case, lasting, t.order+orderOf(0, 0, forGood))))
		}
		// Whatever follows a violation would only show it again.
		if w.Depth < 2 || p.judgement.Verdict != invariants.Held {
			return next
		}
		for i, pair := range w.subject.Deepen(t.scenario, &p.path) {
			if i+1 < forGood && w.leadsTo(pair) {
				next = append(next, planned{trial: newTrial(t.Case, pair, t.order+orderOf(0, 0, i+1))})
			}
		}
		return next
	}}
}

// leadsTo reports whether a scenario is wanted, or needed to find the one that is.
func (o SweepOptions) leadsTo(s *scenarios.Scenario) bool {
	return o.Only == "" || strings.HasPrefix(o.Only, s.ID)
}
