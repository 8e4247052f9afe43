package harness

import (
	"context"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
)

// shrink returns a run with the fewest faults, each as mild as it can be, that
// still has the violation. A single fault is left as its scenario describes it.
func (j *job) shrink(ctx context.Context, best *played, violation invariants.Violation) (*played, error) {
	if len(best.scenario.Faults) < 2 && !best.drawn {
		return best, nil
	}
	for shrunk := true; shrunk; {
		shrunk = false
		for _, rules := range smaller(best) {
			p, err := j.showing(ctx, best.withFaults(rules), violation)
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
