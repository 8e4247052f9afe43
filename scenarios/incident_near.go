package scenarios

import (
	"slices"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// Variants lists the scenarios that differ from s in one thing that evidence shows poorly,
// the nearest first: what the model did, how a fault came about, how long it lasted, and where it struck.
func (a *Subject) Variants(s *Scenario) (all []*Scenario) {
	if s.Model != "" {
		other := *s
		if other.Model = event.GivesUp; s.Model == event.GivesUp {
			other.Model = event.Retries
		}
		all = append(all, &other)
	}
	for _, vary := range []func(fault.Rule) []fault.Rule{a.otherForms, a.otherPlaces} {
		for i, rule := range slices.Backward(s.Faults) {
			for _, changed := range vary(rule) {
				variant := *s
				variant.Faults = slices.Clone(s.Faults)
				variant.Faults[i] = changed
				if a.placed(changed) != a.placed(rule) && a.Misfit(&variant) == nil {
					all = append(all, &variant)
				}
			}
		}
	}
	return all
}

func (a *Subject) otherForms(rule fault.Rule) (rules []fault.Rule) {
	kind := a.kindOf(rule)
	for _, other := range append([]*fault.Fault{kind}, fault.LookAlikes(kind)...) {
		for _, form := range forms(other) {
			changed := rule
			if changed.Fault = other.Name; other != kind {
				changed.Params = form.Params
			}
			changed.How, changed.When = form.How, form.When
			rules = append(rules, changed)
		}
	}
	if placed := a.placed(rule); kind.Span == fault.Repeatable && placed.Times != fault.Forever {
		for _, rule.Times = range []fault.Times{placed.Times + 1, fault.Forever} {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (a *Subject) otherPlaces(rule fault.Rule) (rules []fault.Rule) {
	anywhere := a.placed(fault.Rule{Fault: rule.Fault, Params: rule.Params})
	for position, place := range a.Baseline.places {
		if reaches(&anywhere, place) {
			rules = append(rules, a.moved(rule, position))
		}
	}
	return rules
}

// WithOneMore lists s with a further fault, which the evidence may have missed. Those at the places
// that its own faults open come first, and then those at the call with a name. Path is the run of s.
func (a *Subject) WithOneMore(s *Scenario, path *Path, name string) (all []*Scenario) {
	var opened []fault.Rule
	if len(s.Faults) > 0 {
		for _, pair := range a.Deepen(s, path) {
			opened = append(opened, pair.Faults[len(s.Faults)])
		}
	}
	var named, rest []fault.Rule
	a.eachPlacement(path, a.sequels(), func(position int, rule fault.Rule) {
		switch request := path.places[position].Request; {
		case slices.Contains(opened, rule):
		case request != nil && request.Name == name:
			named = append(named, rule)
		default:
			rest = append(rest, rule)
		}
	})
	for _, rule := range slices.Concat(opened, named, rest) {
		longer := *s
		longer.Faults = append(slices.Clone(s.Faults), rule)
		all = append(all, &longer)
	}
	return all
}
