package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

// Distill plays an incident's scenario, and saves it in dir under a new number,
// cut down to the faults that each finding needs. If nothing breaks, all that has a place is saved.
func (s *Suite) Distill(ctx context.Context, incident *scenarios.Scenario, dir string) (*reports.Result, error) {
	j := s.newJob("distill")
	save := func(scenario *scenarios.Scenario) error {
		j.mu.Lock()
		defer j.mu.Unlock()
		existing, err := scenarios.ReadDir(dir, s.Faults...)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(existing, func(other *scenarios.Scenario) bool {
			return other.Case == scenario.Case && slices.Equal(other.Faults, scenario.Faults)
		}); i >= 0 {
			scenario.ID = existing[i].ID
			return nil
		}
		path, err := scenarios.Save(dir, scenario, s.Faults...)
		j.result.Notes = append(j.result.Notes, fmt.Sprintf("Saved %s. From now on `mishap run` plays it.", path))
		return err
	}
	j.number = func(_ *reports.Finding, scenario *scenarios.Scenario) error { return save(scenario) }
	result, err := j.run(ctx, []*scenarios.Scenario{incident})
	if err == nil && result.Verdict == invariants.Held && j.lastFit.subject != nil {
		if incident, err = j.placeable(ctx, incident); err == nil {
			err = save(incident)
		}
	}
	return result, err
}

// placeable drops the later faults that have no place on this agent, for which `mishap run` would refuse the scenario.
func (j *job) placeable(ctx context.Context, incident *scenarios.Scenario) (*scenarios.Scenario, error) {
	s := *incident
	for {
		misfit, err := j.misfit(ctx, j.lastFit, &s)
		if err != nil || misfit == nil || misfit.Rule == 0 {
			return &s, err
		}
		note := fmt.Sprintf("The incident's %s is left out: %s.", s.Faults[misfit.Rule].Fault, misfit.Problem)
		j.result.Notes = append(j.result.Notes, note)
		s.Faults = slices.Delete(slices.Clone(s.Faults), misfit.Rule, misfit.Rule+1)
	}
}
