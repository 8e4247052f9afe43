package search

import (
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
)

// cover plans each scenario's runs on one case: as it is written, and then at each place that this left out.
func (j *job) cover(subject *scenarios.Subject, trials []trial) [][]planned {
	pieces, known := make([][]planned, len(trials)), make([]*scenarios.Path, len(trials))
	cover := scenarios.NewCover(subject)
	for i, t := range trials {
		pieces[i] = []planned{{trial: t}}
		if j.covers && !t.Costly() {
			known[i] = cover.Add(t.scenario)
			pieces[i][0].next = func(p *played) []planned { return placements(cover, t, &p.path) }
		}
	}
	for i, path := range known {
		if path != nil {
			pieces[i] = placements(cover, trials[i], path)
		}
	}
	return pieces
}

func placements(cover *scenarios.Cover, t trial, taken *scenarios.Path) (next []planned) {
	for i, placement := range cover.Rest(t.scenario, taken) {
		moved := newTrial(t.Case, placement, t.order+orderOf(0, 0, i+1))
		moved.at = placement.Place()
		next = append(next, planned{trial: moved})
	}
	return next
}

// idle reports whether a placement's fault met its call and found nothing there to change, such as
// an empty body to spoil. The scenario as written would have passed on, so this is no run of it.
func (j *job) idle(p *played) bool {
	if p.at == "" || len(p.fired) > 0 || p.judgement.Verdict == invariants.Violated {
		return false
	}
	rule := p.scenario.Faults[0]
	placed := fault.Find(rule.Fault, j.Faults...).Place(rule)
	return p.path.Count(placed) >= placed.Nth
}
