package scenarios

import (
	"slices"

	"github.com/mishap-dev/mishap/proxy/fault"
)

// A Step is a call or a point of a baseline, with the faults that can strike there.
type Step struct {
	Name string
	Fits []string
}

// Steps lists the baseline's, in order and each once.
func (a *Subject) Steps() (steps []Step) {
	var rules []fault.Placed
	for _, kind := range append(fault.All(), a.Extra...) {
		if a.offers(kind) {
			for _, rule := range forms(kind) {
				rules = append(rules, kind.Place(rule))
			}
		}
	}
	position := map[string]int{}
	for _, place := range a.Baseline.places {
		if _, known := position[place.Step()]; !known {
			position[place.Step()] = len(steps)
			steps = append(steps, Step{Name: place.Step()})
		}
		step := &steps[position[place.Step()]]
		for i := range rules {
			if name := rules[i].Fault; reaches(&rules[i], place) && !slices.Contains(step.Fits, name) {
				step.Fits = append(step.Fits, name)
			}
		}
	}
	return steps
}
