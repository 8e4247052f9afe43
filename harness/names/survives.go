package names

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/event"
)

func (k *Known) checkSurvives() *yamlfile.Mistake {
	if len(k.Rules.Survives) == 0 {
		return nil
	}
	known := []string{event.PassingFault}
	for _, kind := range slices.Concat(fault.All(), k.Faults) {
		known = append(known, kind.Name)
	}
	for _, s := range slices.Concat(scenarios.Builtin(), k.Scenarios) {
		known = append(known, s.ID)
	}
	for i, name := range k.Rules.Survives {
		if kind := fault.Find(name, k.Faults...); kind != nil && kind.Span >= fault.Lasting {
			return mistake(fmt.Sprintf("%s lasts, so name a scenario that says for how long; "+
				"`mishap list scenarios` shows them", name), "survives", i)
		}
		if !slices.Contains(known, name) {
			return mistake(fmt.Sprintf("%q is neither %s, a fault nor a scenario%s", name, event.PassingFault,
				yamlfile.DidYouMean(name, known)), "survives", i)
		}
	}
	return nil
}
