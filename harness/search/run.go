package search

import (
	"context"
	"slices"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

// orderOf packs a run's place in its job into one number, which sorts by the
// first part first. The lowest bit is left for the model's choice.
func orderOf(major, minor, sequel int) int64 {
	return int64(major)<<38 | int64(minor)<<16 | int64(sequel)<<1
}

// Run plays each scenario on each case that it fits, at each of its placements. A built-in
// one that fits none is skipped; a user's own is an error, with its file and line.
func (s *Suite) Run(ctx context.Context, list []*scenarios.Scenario) (*reports.Result, error) {
	var ids []string
	for _, scenario := range list {
		ids = append(ids, scenario.ID)
	}
	j := s.newJob("run", ids, s.FirstPlace)
	if j.covers = !s.FirstPlace; !j.covers {
		j.result.Notes = append(j.result.Notes, "Each scenario was played only at the first place that it fits.")
	}
	return j.run(ctx, list)
}

func (j *job) run(ctx context.Context, list []*scenarios.Scenario) (*reports.Result, error) {
	j.keepAll = true
	if err := j.checkCases(list); err != nil {
		return nil, err
	}
	var steps []planned
	fits := make([]fit, len(list))
	pieces := 0
	for index := range j.Cases {
		c := &j.Cases[index]
		if !slices.ContainsFunc(list, func(s *scenarios.Scenario) bool { return isFor(c, s) }) {
			continue
		}
		subject, _, err := j.baseline(ctx, c, orderOf(0, index, 0))
		if err != nil {
			return j.stopped(ctx, err)
		}
		var fitting []trial
		for i, scenario := range list {
			if !isFor(c, scenario) {
				continue
			}
			if subject == nil {
				fits[i].found = true // the stale baseline says it all
				continue
			}
			fitted, err := j.try(ctx, fittedCase{c, subject}, scenario, &fits[i])
			if err != nil {
				return j.stopped(ctx, err)
			}
			if fitted {
				fitting = append(fitting, newTrial(c, scenario, orderOf(i+1, index, 0)))
			}
		}
		// A scenario's placements follow from its first run, so they are all in one shard.
		for _, piece := range j.cover(subject, fitting) {
			if j.mine(pieces) {
				steps = append(steps, piece...)
			}
			pieces++
		}
	}
	for i, scenario := range list {
		if fits[i].found {
			continue
		}
		reason, err := j.excuseScenario(scenario, fits[i])
		if err != nil {
			return nil, err
		}
		j.result.Skip(scenario.ID, scenario.Title, reason)
	}
	return j.complete(ctx, steps)
}

// Replay plays one scenario on one case, once, with no baseline before it.
func (s *Suite) Replay(ctx context.Context, c *runner.Case, scenario *scenarios.Scenario) (*reports.Result, error) {
	j := s.newJob("replay")
	j.keepAll = true
	j.unconfirmed = true
	j.result.DoubtCase(c.Name, c.Doubts...)
	t := newTrial(c, scenario, 0)
	p, err := j.play(ctx, t)
	if err == nil {
		err = j.count(p)
	}
	if err != nil {
		return j.stopped(ctx, err)
	}
	return j.finish(ctx)
}
