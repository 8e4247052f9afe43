package result

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

// Adding a run and merging a shard both come down to these folds. Each is
// commutative and associative, which is why neither order nor sharding shows
// in a result.

// places says where each key is in the result's lists.
type places struct {
	coverage, mechanisms, findings, doubts, gaveUp map[string]int
	cells, squares                                 map[[3]string]int
	steps                                          map[[2]string]int
}

// entry returns the list's entry for item's key, or appends item and returns nil.
func entry[T any, K comparable](list *[]T, at *map[K]int, item T, key func(*T) K) *T {
	if *at == nil || len(*at) != len(*list) {
		*at = make(map[K]int, len(*list))
		for i := range *list {
			(*at)[key(&(*list)[i])] = i
		}
	}
	// Appending first lets key see the item without moving it to the heap.
	last := len(*list)
	*list = append(*list, item)
	k := key(&(*list)[last])
	if i, ok := (*at)[k]; ok {
		*list = (*list)[:last]
		return &(*list)[i]
	}
	(*at)[k] = last
	return nil
}

func (r *Result) foldCoverage(c Coverage) {
	if old := entry(&r.Invariants, &r.places.coverage, c, func(c *Coverage) string { return c.Name }); old != nil {
		old.Exercised += c.Exercised
		old.Violated += c.Violated
	}
}

func (r *Result) foldMechanism(m Mechanism) {
	if old := entry(&r.Mechanisms, &r.places.mechanisms, m, func(m *Mechanism) string { return m.Name }); old != nil {
		old.Runs += m.Runs
	}
}

func (r *Result) foldRecovery(slow *Recovery) {
	if old := r.Slowest; old == nil ||
		slow != nil && cmp.Or(cmp.Compare(old.MS, slow.MS), cmp.Compare(slow.Order, old.Order)) < 0 {
		r.Slowest = slow
	}
}

func (r *Result) foldGiveUp(g GiveUp) {
	if old := entry(&r.GaveUp, &r.places.gaveUp, g, func(g *GiveUp) string { return g.Call }); old != nil {
		old.Faults = union(old.Faults, g.Faults)
	}
}

func (r *Result) foldFinding(f Finding) (fresh bool) {
	old := entry(&r.Violations, &r.places.findings, f, func(f *Finding) string { return f.ID })
	if old == nil {
		return true
	}
	runs, shownBy := old.Runs+f.Runs, union(old.ShownBy, f.ShownBy)
	always := old.When == Always || f.When == Always
	if compareWitnesses(&f, old) < 0 {
		*old = f
	}
	old.Runs = runs
	old.ShownBy = shownBy
	if always {
		old.When = Always
	}
	return false
}

// compareWitnesses puts the run that best stands for a finding first. One
// shard's confirmed finding is never hidden behind another's flaky one.
func compareWitnesses(a, b *Finding) int {
	return cmp.Or(
		falseFirst(a.Flaky, b.Flaky),
		falseFirst(a.Model == event.Retries, b.Model == event.Retries),
		cmp.Compare(a.Unshrunk, b.Unshrunk),
		cmp.Compare(a.Order, b.Order),
		cmp.Compare(a.Model, b.Model),
	)
}

func (r *Result) foldDoubt(d Doubt) {
	old := entry(&r.Doubts, &r.places.doubts, d, func(d *Doubt) string { return d.ID })
	if old == nil {
		return
	}
	runs := old.Runs + d.Runs
	withTapeFirst := falseFirst(d.Tape == "", old.Tape == "")
	if cmp.Or(withTapeFirst, cmp.Compare(d.Order, old.Order), cmp.Compare(d.Case, old.Case)) < 0 {
		*old = d
	}
	old.Runs = runs
}

func (r *Result) foldCell(c Cell) {
	old := entry(&r.Cells, &r.places.cells, c, func(c *Cell) [3]string { return [3]string{c.Case, c.Step, c.Fault} })
	if old == nil {
		return
	}
	old.Runs += c.Runs
	old.First = min(old.First, c.First)
	old.Shows = union(old.Shows, c.Shows)
	if cmp.Or(cmp.Compare(severity(old.Outcome), severity(c.Outcome)), cmp.Compare(c.Order, old.Order)) < 0 {
		old.Outcome = c.Outcome
		old.Scenario = c.Scenario
		old.Order = c.Order
	}
}

func severity(verdict invariants.Verdict) int {
	return slices.Index([]invariants.Verdict{invariants.Held, invariants.Inconclusive, invariants.Violated}, verdict)
}

func falseFirst(a, b bool) int { return oneIf(a) - oneIf(b) }

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

// union adds more to a sorted set, leaving both arguments as they were.
func union(set, more []string) []string {
	if !slices.ContainsFunc(more, func(s string) bool { _, ok := slices.BinarySearch(set, s); return !ok }) {
		return set
	}
	all := slices.Concat(set, more)
	slices.Sort(all)
	return slices.Compact(all)
}
