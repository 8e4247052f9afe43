package search

import (
	"context"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
)

// shrink returns a run with the fewest faults, each as mild as it can be, that
// still has the violation. A single fault is left as its scenario describes it.
func (j *job) shrink(ctx context.Context, best *played, violation invariants.Violation) (*played, error) {
	for shrunk := true; shrunk; {
		shrunk = false
		for _, t := range best.simpler() {
			p, err := j.showing(ctx, t, violation)
			if err != nil {
				return nil, err
			}
			if p != nil {
				best, shrunk = p, true
				break
			}
		}
	}
	return best, nil
}

// simpler lists the trials to try in a run's place.
func (p *played) simpler() (trials []trial) {
	if p.drill != nil {
		return p.withOneFaultFewer()
	}
	if len(p.scenario.Faults) < 2 && !p.drawn {
		return nil
	}
	for _, rules := range smaller(p) {
		trials = append(trials, p.withFaults(rules))
	}
	return trials
}

// withFaults is the same trial with other faults, any of which may miss.
func (t trial) withFaults(rules []fault.Rule) trial {
	scenario := *t.scenario
	scenario.Faults = slices.Clone(rules)
	if len(rules) > 0 {
		scenario.Faults[0].Then = false
	}
	t.scenario = &scenario
	t.drawn = true
	return t
}

// withOneFaultFewer lists a drill without each of its faults in turn. Its tasks and times stay as they are.
func (t trial) withOneFaultFewer() (trials []trial) {
	for i, phase := range t.drill.Phases {
		for n := range phase.Faults {
			d := *t.drill
			d.Drill, d.Faults = new(*d.Drill), slices.Clone(d.Faults)
			d.Phases = slices.Clone(d.Phases)
			d.Phases[i].Faults = slices.Delete(slices.Clone(phase.Faults), n, n+1)
			d.Faults[i] = slices.Delete(slices.Clone(d.Faults[i]), n, n+1)
			if len(d.Faults[i]) == 0 {
				d.Phases[i].Name = scenarios.Steady
			} else {
				d.Phases[i].Faults[0].Then = false
				d.Faults[i][0].Then = false
			}
			fewer := t
			fewer.scenario = new(*t.scenario)
			fewer.drill = &d
			trials = append(trials, fewer)
		}
	}
	if len(trials) < 2 {
		return nil
	}
	return trials
}

// smaller lists the simpler versions of a run's faults, boldest first.
func smaller(p *played) (candidates [][]fault.Rule) {
	rules := p.scenario.Faults
	if len(p.fired) < len(rules) {
		fired := []fault.Rule{}
		for i, rule := range rules {
			if slices.Contains(p.fired, i+1) {
				fired = append(fired, rule)
			}
		}
		candidates = append(candidates, fired)
	}
	for size := (len(rules) + 1) / 2; size > 0; size /= 2 {
		for from := 0; from < len(rules); from += size {
			rest := slices.Delete(slices.Clone(rules), from, min(from+size, len(rules)))
			candidates = append(candidates, rest)
			// The next fault may have been waiting for a repeat that no longer comes.
			if from < len(rest) && rest[from].Nth > 1 {
				candidates = append(candidates, changed(rest, from, func(r *fault.Rule) { r.Nth = 0 }))
			}
		}
	}
	for i, rule := range rules {
		if rule.Times != 0 || rule.For != 0 {
			candidates = append(candidates, changed(rules, i, func(r *fault.Rule) { r.Times, r.For, r.Every = 0, 0, 0 }))
		}
	}
	return candidates
}

func changed(rules []fault.Rule, i int, change func(*fault.Rule)) []fault.Rule {
	rules = slices.Clone(rules)
	change(&rules[i])
	return rules
}
