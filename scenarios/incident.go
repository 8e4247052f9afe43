package scenarios

import (
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// FromFailures turns the failures on a tape into faults. They are placed by
// role and order, so they fit an agent whose traffic has changed. ByTool also
// ties each to its tool, for the same agent or a fixed one.
func FromFailures(events []event.Event, byTool bool) []fault.Rule {
	rules := []fault.Rule{}
	counts := map[fault.Rule]int{}
	for _, x := range event.Exchanges(events) {
		place := fault.Rule{On: roleOf(x.Request)}
		if place.On == "" {
			continue
		}
		if byTool && place.On != fault.OnModel {
			place.Tool = x.Request.Name
		}
		counts[place]++
		rule, ok := fault.Like(&x)
		if !ok {
			continue
		}
		rule.On, rule.Tool = place.On, place.Tool
		if !extend(rules, rule, counts[place]) {
			if counts[place] > 1 {
				rule.Nth = counts[place]
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

// extend makes the last rule fire once more, if this failure just continues it.
func extend(rules []fault.Rule, rule fault.Rule, nth int) bool {
	if len(rules) == 0 {
		return false
	}
	last := &rules[len(rules)-1]
	times := max(last.Times, 1)
	rule.Nth, rule.Times = last.Nth, last.Times
	if rule != *last || max(last.Nth, 1)+int(times) != nth {
		return false
	}
	last.Times = times + 1
	return true
}

func roleOf(request *event.Request) fault.Role {
	for _, role := range []fault.Role{fault.OnModel, fault.OnRead, fault.OnWrite, fault.OnUndo} {
		if (fault.Place{Request: request}).Plays(role) {
			return role
		}
	}
	return ""
}
