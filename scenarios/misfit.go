package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

// A Misfit is why a user's own scenario or drill cannot be played as it is written.
// A built-in one is meant for any agent, and is skipped for what the agent [Subject.Lacks].
type Misfit struct {
	yamlfile.Mistake
	// Rule is the index of the fault that has no place.
	Rule int
	// These say how nearly it fitted: how many checks the rule passed, and how far
	// its name is from a known one. [Nearer] compares them.
	check, edits int
}

// Nearer returns the misfit of the subject that came closer. Either may be nil.
func Nearer(a, b *Misfit) *Misfit {
	if a == nil || b != nil && cmp.Or(b.Rule-a.Rule, b.check-a.check, a.edits-b.edits) > 0 {
		return b
	}
	return a
}

// Misfit checks each of a scenario's faults against the baseline, and against
// the paths that the scenario's own runs took. It returns nil if all have a place.
func (a *Subject) Misfit(s *Scenario, taken ...*Path) *Misfit {
	return a.misfit(s.Faults, append([]*Path{a.Baseline}, taken...))
}

func (a *Subject) misfit(rules []fault.Rule, paths []*Path) *Misfit {
	p := placing{Subject: a, paths: paths, seen: namesOn(paths), declared: a.declaredNames()}
	for i, rule := range rules {
		p.Placed = a.placed(rule)
		p.later = i > 0
		checks := []struct {
			key     string
			problem func() string
		}{
			{"fault", p.offered}, {"tenant", p.tenant}, {"tool", p.tool}, {"step", p.step}, {"resource", p.resource},
			{"fault", p.place}, {"nth", p.nth},
		}
		for passed, check := range checks {
			if problem := check.problem(); problem != "" {
				mistake := yamlfile.Mistake{Path: []any{"faults", i, check.key}, Problem: problem}
				return &Misfit{Mistake: mistake, Rule: i, check: passed, edits: p.edits}
			}
		}
	}
	return nil
}

// A placing is one rule, being tried on a subject. Each check returns a problem, or "".
type placing struct {
	*Subject
	fault.Placed
	// later means that an earlier fault may open places that no good run has.
	later          bool
	paths          []*Path
	seen, declared names
	// edits is how far an unknown name is from the nearest one.
	edits int
}

func (p *placing) offered() string {
	if p.offers(p.Kind) {
		return ""
	}
	if p.Kind.Layer == fault.Caller {
		return p.Fault + " needs a caller, which only the scenarios of a recorded service have; see `mishap record --drive`"
	}
	return fmt.Sprintf("%s needs %s, which this target does not offer; "+
		"`allow` opts in to the faults that any agent can meet", p.Fault, p.Kind.Needs)
}

func (p *placing) tenant() string {
	if p.Tenant == "" || slices.Contains(p.Tenants, p.Tenant) {
		return ""
	}
	return fmt.Sprintf("no task is for the tenant %q%s; a recorded agent has tenants only in a drill",
		p.Tenant, yamlfile.Choices(p.Tenant, p.Tenants))
}

func (p *placing) tool() string {
	return p.unknown("call is named", p.Tool, p.seen.tools, p.declared.tools)
}

func (p *placing) step() string {
	if p.mayBeUnseenPoint() {
		return ""
	}
	return p.unknown("step is named", p.Step, p.seen.steps, p.declared.steps)
}

func (p *placing) resource() string {
	return p.unknown("call goes to", p.Resource, p.seen.resources, p.declared.resources)
}

func (p *placing) unknown(phrase, given string, known, declared []string) string {
	switch {
	case given == "" || slices.Contains(known, given) || p.later && slices.Contains(declared, given):
		return ""
	case slices.Contains(declared, given):
		return fmt.Sprintf("a good run never gets to %q; put the fault that leads there first", given)
	}
	known = slices.Concat(known, declared)
	p.edits = yamlfile.Edits(given, known)
	problem := fmt.Sprintf("no %s %q%s", phrase, given, yamlfile.Choices(given, known))
	if p.later {
		problem += "; if only a fault leads there, list the call under `tools` in mishap.yaml, with an `answer`"
	}
	return problem
}

// names are what a rule can be placed by.
type names struct{ tools, steps, resources []string }

func namesOn(paths []*Path) (n names) {
	for _, path := range paths {
		for _, place := range slices.Concat(path.places, path.live) {
			n.steps = append(n.steps, place.Step())
			if request := place.Request; request != nil {
				n.tools = append(n.tools, request.Name)
				n.resources = append(n.resources, request.Resource)
			}
		}
	}
	return n
}

// declaredNames are of the calls that the rules provide for, although a good run may not make them.
func (a *Subject) declaredNames() (n names) {
	for _, tool := range a.Tools {
		if !tool.MayBeUnrecorded() {
			continue
		}
		n.tools = append(n.tools, tool.Name)
		n.steps = append(n.steps, tool.Name, tool.Name+" (unrecorded)")
		if tool.Resource != "" {
			n.resources = append(n.resources, tool.Resource)
		}
	}
	return n
}

// mayBeUnseenPoint allows for an agent that names its own places. Nothing lists those that
// only a fault leads to, and once a bug is fixed, the scenario that found it may not get there.
func (p *placing) mayBeUnseenPoint() bool {
	hasPoints := slices.ContainsFunc(p.Baseline.places, func(place fault.Place) bool { return place.Point != nil })
	return p.later && hasPoints && p.Step != "" &&
		!slices.Contains(p.seen.steps, p.Step) && yamlfile.Misspelt(p.Step, p.seen.steps) == ""
}

func (p *placing) count() (most int) {
	for _, path := range p.paths {
		most = max(most, path.Count(p.Placed))
	}
	return most
}

// place checks that what the rule names, taken together, is something that its fault can hit.
func (p *placing) place() string {
	role := cmp.Or(p.On, p.Kind.On[0])
	unrecorded := slices.Contains(p.declared.tools, p.Tool) || slices.Contains(p.declared.steps, p.Step) ||
		slices.Contains(p.declared.resources, p.Resource) || role == fault.OnUndo && p.undoes() || p.mayBeUnseenPoint()
	if p.count() > 0 || p.later && unrecorded {
		return ""
	}
	named := slices.DeleteFunc([]string{p.Tool, p.Step, p.Resource}, func(name string) bool { return name == "" })
	if len(named) == 0 {
		return fmt.Sprintf("%s has nothing to hit, as it needs %s; place it elsewhere", p.Fault, p.missing(p.Rule, role, 0))
	}
	return fmt.Sprintf("%s cannot hit %s as the role %s; `mishap list faults` shows what it can hit",
		p.Fault, strings.Join(named, " at "), role)
}

// nth leaves a later fault alone: retries count, and a careful agent may make none.
func (p *placing) nth() string {
	if p.later || p.count() >= p.Nth {
		return ""
	}
	return fmt.Sprintf("there is no match number %d, as the agent gets to %d; "+
		"lower it, or put a fault first that makes it retry", p.Nth, p.count())
}

// DrillMisfit is [Subject.Misfit] for a drill.
func (a *Subject) DrillMisfit(d *Drill) *Misfit {
	subject := a.withTenants(d)
	for i, phase := range d.Phases {
		if m := subject.misfit(phase.toFit(), []*Path{a.Baseline}); m != nil {
			m.Path = append([]any{"phases", i}, m.Path...)
			return m
		}
	}
	return nil
}
