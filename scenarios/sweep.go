package scenarios

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
)

const (
	// aWhile is how long a sweep's temporary outage lasts.
	aWhile = 20 * time.Second
	// freshRepeats is how often a step can recur before it is only a loop going round.
	freshRepeats = 2
)

// Sweep puts each fault that fits, in each of its forms, at each call and point of the baseline.
func (a *Subject) Sweep() (all []*Scenario) {
	// The first run that shows a finding stands for it, and a tool's faults are the easiest to follow.
	var first, rest []fault.Rule
	for _, kind := range a.Faults() {
		if kind.Layer == fault.Tool {
			first = append(first, forms(kind)...)
		} else {
			rest = append(rest, forms(kind)...)
		}
	}
	a.eachPlacement(a.Baseline, append(first, rest...), func(_ int, rule fault.Rule) {
		all = append(all, a.generated(nil, rule))
		if kind := a.kindOf(rule); kind.Span == fault.Lasting && kind.Layer != fault.Model {
			rule.For = aWhile
			all = append(all, a.generated(nil, rule))
		}
	})
	return all
}

// forms lists a fault's rules, one for each way in which it can happen.
func forms(kind *fault.Fault) (rules []fault.Rule) {
	hows, whens := kind.Hows, []fault.When{""}
	if len(hows) == 0 {
		hows = []string{""}
	}
	// An operator's fault after one call equals the same fault before the next, unless it is delayed.
	if kind.Defaults.When != "" && kind.Span == fault.Momentary &&
		(kind.Needs == "" || kind.Layer == fault.Caller || kind.Defaults.Delay >= time.Second) {
		whens = []fault.When{fault.Before, fault.After}
	}
	for _, how := range hows {
		for _, when := range whens {
			rules = append(rules, fault.Rule{Fault: kind.Name, Params: fault.Params{How: how, When: when}})
		}
	}
	return rules
}

// eachPlacement pins each rule to each place of the path that it fits.
func (a *Subject) eachPlacement(path *Path, rules []fault.Rule, visit func(position int, rule fault.Rule)) {
	placed := make([]fault.Placed, len(rules))
	for i, rule := range rules {
		placed[i] = a.placed(rule)
	}
	matches := map[string][]int{} // by step, for each rule
	for position, place := range path.places {
		step := place.Step()
		if matches[step] == nil {
			matches[step] = make([]int, len(rules))
		}
		for i, rule := range rules {
			named := place.Point != nil && place.Plays(fault.OnPoint)
			if !reaches(&placed[i], place) || named && rule.When == fault.Before {
				continue // a named point has only one side
			}
			matches[step][i]++
			if rule.Step = step; matches[step][i] > 1 {
				rule.Nth = matches[step][i]
			}
			visit(position, rule)
		}
	}
}

// ForGood returns a swept scenario with its fault made permanent, or nil if
// that cannot differ from the run that took this path: the agent never came back.
func (a *Subject) ForGood(s *Scenario, path *Path) *Scenario {
	rule := s.Faults[0]
	placed := a.placed(rule)
	if placed.Kind.Span != fault.Repeatable || placed.Times != 1 || path.Count(placed) <= placed.Nth {
		return nil
	}
	rule.Times = fault.Forever
	return a.generated(nil, rule)
}

// Deepen follows a scenario with one more fault at each place that it opened:
// the retry, the undo, the restart. Path is the scenario's own run.
func (a *Subject) Deepen(s *Scenario, path *Path) (all []*Scenario) {
	usual := map[string]int{}
	for _, place := range a.Baseline.places {
		usual[place.Step()]++
	}
	opened := make([]bool, len(path.places))
	for position, place := range path.places {
		usual[place.Step()]--
		extra := -usual[place.Step()]
		opened[position] = position >= path.faulted && extra > 0 && extra <= freshRepeats
	}
	// Such a fault opens nothing by itself: only a later start shows it.
	if a.kindOf(s.Faults[0]).Has(fault.ChangesNextStart) && path.faulted < len(opened) {
		opened[path.faulted] = true
	}
	first := slices.Index(opened, true)
	a.eachPlacement(path, a.sequels(), func(position int, rule fault.Rule) {
		// Between two steps nothing is stored or sent, so a kill before one is a kill after the last.
		redundant := rule.When == fault.Before && position > 0 && position != first && opened[position-1]
		if opened[position] && !redundant {
			all = append(all, a.generated(s, rule))
		}
	})
	return all
}

// sequels are the second faults of a pair, crashes first.
func (a *Subject) sequels() (rules []fault.Rule) {
	kinds := a.Faults()
	slices.SortStableFunc(kinds, func(a, b *fault.Fault) int { return cmp.Compare(a.Traits, b.Traits) })
	for _, kind := range kinds {
		for _, params := range kind.Sequels {
			rules = append(rules, fault.Rule{Fault: kind.Name, Params: params})
		}
	}
	return rules
}

// generated makes a scenario of a parent's faults and one more. Its id comes
// from its content, so that it is the same in every run and shard.
func (a *Subject) generated(parent *Scenario, rule fault.Rule) *Scenario {
	title := describe(rule)
	sum := sha256.Sum256([]byte(a.Case + "\x00" + title))
	s := &Scenario{
		Version: Version, ID: "W" + hex.EncodeToString(sum[:4]), Title: title, Case: a.Case, Faults: []fault.Rule{rule},
	}
	if rule.Times == fault.Forever {
		once := rule
		once.Times = 0
		s.ID = a.generated(nil, once).ID + "-all"
	}
	if parent != nil {
		s.ID, s.Title = parent.ID+"-"+s.ID[1:7], parent.Title+", then "+title
		s.Faults = append(slices.Clone(parent.Faults), rule)
	}
	return s
}

// Describe puts a list of faults into a few words.
func Describe(rules []fault.Rule) string {
	parts := make([]string, len(rules))
	for i, rule := range rules {
		parts[i] = describe(rule)
	}
	return cmp.Or(strings.Join(parts, ", then "), "nothing goes wrong")
}

func describe(rule fault.Rule) string {
	var text strings.Builder
	text.WriteString(rule.Fault)
	if rule.How != "" {
		fmt.Fprintf(&text, " (%s)", rule.How)
	}
	if place := strings.TrimSpace(string(rule.On) + " " + rule.Step + rule.Tool + rule.Resource); place != "" {
		fmt.Fprintf(&text, " %s %s", cmp.Or(rule.When, "at"), place)
	}
	if rule.Nth > 1 {
		fmt.Fprintf(&text, " #%d", rule.Nth)
	}
	if rule.Every > 1 {
		fmt.Fprintf(&text, " (one in %d)", rule.Every)
	}
	switch {
	case rule.For > 0:
		fmt.Fprintf(&text, " for %s", rule.For)
	case rule.Times == fault.Forever:
		text.WriteString(" for good")
	case rule.Times > 1:
		fmt.Fprintf(&text, " %d times", rule.Times)
	}
	return text.String()
}
