package scenarios

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
)

// Scaled returns the drill with its phases so many times as long, at another
// rate unless that is 0. The time to converge stays, as the agent's timeouts do.
func (d *Drill) Scaled(length, rate float64) (*Drill, error) {
	scaled := *d
	scaled.Rate, scaled.Phases = cmp.Or(rate, d.Rate), slices.Clone(d.Phases)
	for i := range scaled.Phases {
		p := &scaled.Phases[i]
		p.For, p.Flap = time.Duration(float64(p.For)*length), time.Duration(float64(p.Flap)*length)
		p.Rate *= scaled.Rate / d.Rate
		if problem := cmp.Or(p.validate(), scaled.validate()); problem != nil {
			return nil, fmt.Errorf("%s cannot be scaled so: %s: %s", d.ID, problem.Key, problem.Problem)
		}
	}
	return &scaled, nil
}

// Schedule yields when each task arrives, and its tenant.
func (d *Drill) Schedule() iter.Seq2[time.Duration, string] {
	return func(yield func(time.Duration, string) bool) {
		var began time.Duration
		for _, phase := range d.Phases {
			rate, weights := cmp.Or(phase.Rate, d.Rate), phase.Tenants
			if weights == nil {
				weights = d.Tenants
			}
			next := inTurn(weights)
			for i := 0.0; i/rate < phase.For.Seconds(); i++ {
				if !yield(began+time.Duration(i/rate*float64(time.Second)), next()) {
					return
				}
			}
			began += phase.For
		}
	}
}

// inTurn deals out names by weight, each as evenly spread as it can be.
func inTurn(weights map[string]int) func() string {
	names, credit := slices.Sorted(maps.Keys(weights)), map[string]int{}
	return func() (best string) {
		total := 0
		for _, name := range names {
			total += weights[name]
			if credit[name] += weights[name]; best == "" || credit[name] > credit[best] {
				best = name
			}
		}
		credit[best] -= total
		return best
	}
}

// DrillLacks is [Subject.Lacks] for a drill.
func (a *Subject) DrillLacks(d *Drill) string {
	subject := a.withTenants(d)
	for _, phase := range d.Phases {
		if lacks := subject.Lacks(&Scenario{Faults: phase.toFit()}); lacks != "" {
			return lacks
		}
	}
	return ""
}

func (a *Subject) withTenants(d *Drill) *Subject {
	subject := *a
	subject.Tenants = d.TenantNames()
	return &subject
}

// toFit returns the phase's rules as they are fitted to one task: they
// end with the phase, and have no nth, which counts the calls of all tasks.
func (p Phase) toFit() []fault.Rule {
	rules := slices.Clone(p.Faults)
	for i := range rules {
		rules[i].Nth, rules[i].For = 0, cmp.Or(rules[i].For, p.For)
	}
	return rules
}

// Place returns each phase's faults as they apply to the subject.
func (a *Subject) Place(d *Drill) (phases [][]fault.Placed) {
	for _, phase := range d.Phases {
		var rules []fault.Placed
		for _, rule := range phase.Faults {
			rule.Times = cmp.Or(rule.Times, fault.Forever)
			placed := a.placed(rule)
			placed.InPhase = true
			first := slices.IndexFunc(a.Baseline.places, func(p fault.Place) bool {
				return p.Request != nil && placed.Matches(p)
			})
			if phase.OneService && first >= 0 {
				placed.Resource = a.Baseline.places[first].Request.Resource
			}
			rules = append(rules, placed)
		}
		phases = append(phases, rules)
	}
	return phases
}
