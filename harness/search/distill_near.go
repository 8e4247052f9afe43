package search

import (
	"context"
	"slices"

	"github.com/mishap-dev/mishap/scenarios"
)

// nearBudget is the most runs that each stage of the search near an incident makes.
const nearBudget = 30

// searchNear changes one of an incident's faults, and then adds one, until a run shows its problem.
// Like those of shrinking, the other runs are no part of the result.
func (d *distiller) searchNear(ctx context.Context, q *inquiry) error {
	first := q.own[slices.IndexFunc(q.own, (*played).judged)]
	fit := q.fits[slices.IndexFunc(q.fits, func(fit placedIncident) bool { return fit.Case == first.Case })]
	near := *fit.scenario
	near.Title = "near " + near.Title
	for _, stage := range [][]*scenarios.Scenario{
		fit.subject.Variants(&near), fit.subject.WithOneMore(&near, &first.path, fit.call),
	} {
		q.unplayed += max(len(stage)-nearBudget, 0)
		for batch := range slices.Chunk(stage[:min(len(stage), nearBudget)], d.workers()) {
			trials := make([]trial, len(batch))
			for i, scenario := range batch {
				trials[i] = newTrial(fit.Case, scenario, 0)
				trials[i].drawn = true
			}
			runs, err := d.playAll(ctx, trials)
			if err != nil {
				return err
			}
			for _, p := range runs {
				q.near = append(q.near, p)
				if q.consider(fit, p); q.hit != nil {
					return d.countOnce(p)
				}
			}
		}
	}
	return nil
}
