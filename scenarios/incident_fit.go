package scenarios

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Fitting is an incident, placed on one subject.
type Fitting struct {
	Faults []fault.Rule
	// Renamed gives the subject's name for each call that the incident knows by another.
	Renamed map[string]string
}

// Fit moves each failure to the place that plays its part in the subject's own conversation,
// which may be shorter, and have other names for its calls. One that has no such place stays as it is.
func (a *Subject) Fit(in *Incident) Fitting {
	fitting := Fitting{Faults: []fault.Rule{}, Renamed: map[string]string{}}
	for _, f := range in.Failures {
		rule := f.Rule
		switch {
		case f.On == fault.OnModel:
			rule = a.fitModel(f)
		case f.table != "":
			rule = a.fitTable(f)
		case f.On == fault.OnStore && f.call != "":
			rule.Nth = 0 // each connection and statement counts, and no source has them all
		case f.Tool != "" && !a.Makes(f.Tool):
			if place, name := a.counterpart(f); place >= 0 {
				rule, fitting.Renamed[f.Tool] = a.moved(rule, place), name
				rule.Nth = a.nthAt(f, rule, max(rule.Nth, 1))
			}
		default:
			rule.Nth = a.nthAt(f, rule, max(f.Nth, 1)-f.repeats)
		}
		fitting.Faults = append(fitting.Faults, rule)
	}
	return fitting
}

// Makes reports whether the baseline has a call with a name.
func (a *Subject) Makes(name string) bool {
	return slices.ContainsFunc(a.Baseline.places, func(p fault.Place) bool {
		return p.Request != nil && (p.Request.Name == name || p.Request.Route() == name)
	})
}

// nthAt gives a rule's nth for a match of the baseline, or for the last one, once the earlier failures have added theirs.
func (a *Subject) nthAt(f Failure, rule fault.Rule, match int) int {
	rule.Nth = 2 // side calls count
	count := a.Baseline.Count(a.placed(rule))
	if f.repeats < 0 || count == 0 {
		return f.Nth
	}
	if nth := min(max(match, 1), count) + f.repeats; nth > 1 {
		return nth
	}
	return 0
}

// fitModel keeps a fault at the model call that bears the same tool's result.
func (a *Subject) fitModel(f Failure) fault.Rule {
	rule, match := f.Rule, max(f.Nth, 1)-f.repeats
	if from := a.Baseline.issuing(f.issued); from >= 0 {
		rule.Nth = 2
		match = (&Path{places: a.Baseline.places[:from]}).Count(a.placed(rule)) + 1
	}
	rule.Nth = a.nthAt(f, rule, match)
	return rule
}

// fitTable keeps a fault at the commit of the same table.
func (a *Subject) fitTable(f Failure) fault.Rule {
	commits := func(p fault.Place) bool {
		tables := strings.FieldsFunc(strings.TrimPrefix(p.Step(), event.CommitPrefix), func(c rune) bool { return c == ',' || c == ' ' })
		return p.Plays(fault.OnCommit) && slices.ContainsFunc(tables, func(t string) bool { return sameTable(t, f.table) })
	}
	place := slices.IndexFunc(a.Baseline.places, commits)
	if place < 0 {
		f.Step, f.Nth = event.CommitPrefix+f.table, 0
		return f.Rule
	}
	return a.moved(f.Rule, place)
}

// sameTable leaves the schema out of it, which sources do not agree on.
func sameTable(a, b string) bool {
	return strings.EqualFold(a[strings.LastIndexByte(a, '.')+1:], b[strings.LastIndexByte(b, '.')+1:])
}

// issuing returns how many places come before the model first asks for a tool, or -1.
func (p *Path) issuing(tool string) int {
	for i := range len(p.places) + 1 {
		if slices.ContainsFunc(p.issued[i], func(call event.ToolCall) bool { return call.Name == tool }) {
			return i
		}
	}
	return -1
}

// counterpart finds where the baseline carries out the same tool of the model's, and names that call.
// A trace may know the call by that tool alone, and a path may hold an id that looks like a word.
func (a *Subject) counterpart(f Failure) (place int, name string) {
	from := a.Baseline.issuing(f.issued)
	if from < 0 {
		return -1, ""
	}
	// By the tool alone, reads and writes were told apart only by its name.
	roles := []fault.Role{f.On}
	if f.Tool == f.issued {
		roles = []fault.Role{fault.OnWrite, fault.OnEffectCommit, fault.OnTool}
	}
	for _, role := range roles {
		for i, p := range a.Baseline.places[from:] {
			if p.Plays(fault.OnModel) && p.Request.Aside == "" {
				break
			}
			if p.Request != nil {
				name = p.Request.Name
			}
			if p.Plays(role) && (f.Tool == f.issued || shapeOf(name) == shapeOf(f.Tool)) {
				return from + i, name
			}
		}
	}
	return -1, ""
}

// shapeOf is a route's method, and how deep its path is.
func shapeOf(name string) string {
	method, path, _ := strings.Cut(name, " ")
	return method + strings.Repeat("/", strings.Count(path, "/"))
}

// moved puts a rule at a place of the baseline, by role and tool, which a fixed agent still has.
func (a *Subject) moved(rule fault.Rule, position int) fault.Rule {
	place := a.Baseline.places[position]
	rule.Step, rule.Tool, rule.Resource = "", "", ""
	switch {
	case place.Plays(fault.OnCommit):
		rule = fault.AtCommit(rule)
		if rule.On = fault.OnCommit; place.Plays(fault.OnEffectCommit) {
			rule.On = fault.OnEffectCommit
		}
	case place.Point != nil || roleOf(place.Request) == "":
		rule.On, rule.Step = "", place.Step()
	case place.Request.Peer == event.Model:
		rule.On = fault.OnModel
	default:
		rule.On, rule.Tool = roleOf(place.Request), place.Request.Name
		if place.Plays(fault.OnRead) {
			rule = fault.AtRead(rule)
		}
	}
	rule.Nth = 2 // side calls count
	rule.Nth = (&Path{places: a.Baseline.places[:position+1]}).Count(a.placed(rule))
	if rule.Nth == 1 && cmp.Or(rule.Tool, rule.Step) != "" {
		rule.Nth = 0 // elsewhere it keeps the gate from moving the fault
	}
	return rule
}
