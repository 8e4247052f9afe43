package scenarios

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/proxy/fault"
)

// A Cover spreads the gate's scenarios over one subject. Each is played as it is written, which strikes
// the first place that fits. Its placements are copies, pinned to one step for each situation that this leaves out.
//
// Add all scenarios first. After that, Rest is safe for concurrent use.
type Cover struct {
	subject *Subject
	sites   []site
	// owners says which scenario makes a run that several could.
	owners map[string]*Scenario
	// written holds the runs that some scenario makes as it is written.
	written map[string]bool
}

// NewCover starts a cover that has no scenario.
func NewCover(subject *Subject) *Cover {
	return &Cover{subject: subject, owners: map[string]*Scenario{}, written: map[string]bool{}}
}

// A target is a site that a rule fits, and which of the rule's matches at that step it is.
type target struct {
	*site
	nth int
}

// Add takes a scenario that fits the subject. If an earlier one makes the same run as it is written,
// this one needs only its placements, and known stands for that run's path. A user's own is always played.
func (c *Cover) Add(s *Scenario) (known *Path) {
	if len(s.Faults) == 0 {
		return nil
	}
	if c.sites == nil {
		c.sites = c.subject.Baseline.sites()
	}
	rule := c.subject.placed(s.Faults[0])
	targets := c.targets(&rule)
	if first, sure := firstStruck(&rule, targets); sure {
		key := c.runKey(c.pinned(s, first))
		if !c.written[key] {
			c.owners[key], c.written[key] = s, true
		} else if s.Source == nil {
			known = &Path{struck: []string{first.Step()}}
		}
	}
	if !s.roams() {
		return known
	}
	for _, t := range pick(&rule, targets, nil) {
		if key := c.runKey(c.pinned(s, t)); c.owners[key] == nil {
			c.owners[key] = s
		}
	}
	return known
}

// Rest returns the placements that a scenario still needs, once its run as written has taken the path.
func (c *Cover) Rest(s *Scenario, taken *Path) (rest []*Scenario) {
	// A fault with no step is the target's own doing, and has no place to be moved from.
	if !s.roams() || slices.Contains(taken.struck, "") {
		return nil
	}
	rule := c.subject.placed(s.Faults[0])
	targets := c.targets(&rule)
	for _, t := range pick(&rule, targets, tested(&rule, targets, taken)) {
		placement := c.pinned(s, t)
		owner := c.owners[c.runKey(placement)]
		if rule.OneProvider && !taken.changesProvider() && (owner == nil || owner == s) {
			everyProvider := c.pinned(s, t)
			everyProvider.Faults[0].OneProvider = false
			owner = c.owners[c.runKey(everyProvider)]
		}
		if owner == nil || owner == s {
			rest = append(rest, placement)
		}
	}
	return rest
}

// roams reports whether a scenario leaves its place to the gate.
func (s *Scenario) roams() bool {
	names := func(r fault.Rule) bool { return r.Step != "" || r.Tool != "" || r.Resource != "" || r.Tenant != "" }
	return len(s.Faults) > 0 && s.Faults[0].Nth == 0 && s.Faults[0].Every == 0 && !slices.ContainsFunc(s.Faults, names)
}

func (c *Cover) targets(rule *fault.Placed) (targets []target) {
	matches := map[string]int{}
	for i := range c.sites {
		if s := &c.sites[i]; reaches(rule, s.Place) && !rule.PassesOver(s.Place) {
			matches[s.Step()]++
			targets = append(targets, target{s, matches[s.Step()]})
		}
	}
	return targets
}

// pick returns the first target for each situation that the tested ones leave out.
func pick(rule *fault.Placed, targets, tested []target) (picked []target) {
	seen := map[string]bool{}
	adds := func(t target) (adds bool) {
		for _, situation := range t.situations(rule) {
			adds, seen[situation] = adds || !seen[situation], true
		}
		return adds
	}
	for _, t := range tested {
		adds(t)
	}
	for _, t := range targets {
		if adds(t) {
			picked = append(picked, t)
		}
	}
	return picked
}

// tested lists the targets that need no run of their own after this one.
func tested(rule *fault.Placed, targets []target, taken *Path) []target {
	var struck []target
	for _, step := range taken.struck {
		if i := slices.IndexFunc(targets, func(t target) bool { return t.Step() == step }); i >= 0 {
			struck = append(struck, targets[i])
		}
	}
	switch {
	case len(struck) == 0:
		return nil
	case rule.Kind.Span == fault.Sticky: // its later firings only go on with the first
		return struck[:1]
	case !taken.failed:
		return struck
	case slices.ContainsFunc(struck, func(t target) bool { return t.endpoint != struck[0].endpoint }):
		return nil // failures can hide each other: a token that is refused ends the loop that a 401 began
	}
	return struck[:1]
}

// firstStruck returns where a rule strikes as it is written, and whether it is sure to strike there and nowhere else.
func firstStruck(rule *fault.Placed, targets []target) (first target, sure bool) {
	if len(targets) < rule.Nth || rule.Tenant != "" {
		return first, false
	}
	first = targets[rule.Nth-1]
	races := slices.ContainsFunc(targets, func(t target) bool { return t != first && t.round == first.round })
	return first, !races && (rule.Times == 1 || len(targets) == rule.Nth)
}

// pinned moves a scenario to a target: its first fault, and any that strike together with that.
func (c *Cover) pinned(s *Scenario, t target) *Scenario {
	moved := *s
	moved.Faults = slices.Clone(s.Faults)
	for i, rule := range s.Faults {
		if rule.Then || rule.On != s.Faults[0].On || rule.Nth != s.Faults[0].Nth {
			continue
		}
		if placed := c.subject.placed(rule); reaches(&placed, t.Place) {
			moved.Faults[i].Step, moved.Faults[i].Nth = t.Step(), 0
			if t.nth > 1 {
				moved.Faults[i].Nth = t.nth
			}
		}
	}
	moved.Title += ", at " + moved.Place()
	return &moved
}

// Place names the step that a placement is pinned to.
func (s *Scenario) Place() string {
	if first := s.Faults[0]; first.Nth > 1 {
		return fmt.Sprintf("%s, match %d", first.Step, first.Nth)
	}
	return s.Faults[0].Step
}

// runKey is the same for pinned scenarios whose runs must be alike.
func (c *Cover) runKey(s *Scenario) string {
	rules := make([]fault.Rule, len(s.Faults))
	for i, rule := range s.Faults {
		if rules[i] = c.subject.placed(rule).Rule; rule.Step != "" {
			rules[i].On, rules[i].Tool, rules[i].Resource = "", "", ""
		}
	}
	return fmt.Sprint(s.Model, rules)
}

// changesProvider reports whether the run's model calls went to more than one provider.
func (p *Path) changesProvider() bool {
	providers := map[string]bool{}
	for _, place := range p.places {
		if place.Plays(fault.OnModel) {
			providers[place.Provider()] = true
		}
	}
	return len(providers) > 1
}
