package harness

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

// orderOf packs a run's place in its job into one number, which sorts by the
// first part first. The lowest bit is left for the model's choice.
func orderOf(major, minor, sequel int) int64 {
	return int64(major)<<38 | int64(minor)<<16 | int64(sequel)<<1
}

// Run plays each scenario on each case that it fits.
func (s *Suite) Run(ctx context.Context, list []*scenarios.Scenario) (*reports.Result, error) {
	var ids []string
	for _, scenario := range list {
		ids = append(ids, scenario.ID)
	}
	return s.newJob("run", ids).run(ctx, list)
}

func (j *job) run(ctx context.Context, list []*scenarios.Scenario) (*reports.Result, error) {
	j.keepAll = true
	var steps []step
	fitted := map[string]bool{}
	lacks := map[string]string{}
	pieces := 0
	for index := range j.Target.Cases {
		c := &j.Target.Cases[index]
		meant := func(scenario *scenarios.Scenario) bool {
			return strings.EqualFold(scenario.Case, c.Name) || scenario.Case == "" && !c.OnRequest
		}
		if !slices.ContainsFunc(list, meant) {
			continue
		}
		subject, _, err := j.baseline(ctx, c, orderOf(0, index, 0))
		if err != nil {
			return nil, err
		}
		for i, scenario := range list {
			switch {
			case !meant(scenario):
			case subject == nil:
				fitted[scenario.ID] = true // the stale baseline says it all
			case subject.Lacks(scenario) != "":
				lacks[scenario.ID] = subject.Lacks(scenario)
			default:
				fitted[scenario.ID] = true
				if pieces++; j.mine(pieces - 1) {
					steps = append(steps, step{trial: newTrial(c, scenario, orderOf(i+1, index, 0))})
				}
			}
		}
	}
	for _, scenario := range list {
		if _, known := lacks[scenario.ID]; !known {
			lacks[scenario.ID] = "needs the case " + scenario.Case
		}
	}
	for _, id := range slices.Sorted(maps.Keys(lacks)) {
		if !fitted[id] {
			j.result.Skip(id, lacks[id])
		}
	}
	return j.complete(ctx, steps)
}

// Replay plays one scenario on one case, once, with no baseline before it.
func (s *Suite) Replay(ctx context.Context, c *Case, scenario *scenarios.Scenario) (*reports.Result, error) {
	j := s.newJob("replay")
	j.keepAll, j.unconfirmed = true, true
	j.result.DoubtCase(c.Name, c.Doubts...)
	t := newTrial(c, scenario, 0)
	p, err := j.play(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := j.count(p); err != nil {
		return nil, err
	}
	return j.finish(ctx)
}
