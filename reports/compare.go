package reports

import "slices"

// A Comparison says what changed since a baseline. It never changes the verdict.
type Comparison struct {
	New       []Finding `json:"new"`
	Unchanged []Finding `json:"unchanged"`
	Fixed     []Finding `json:"fixed"`
	// Untested findings are gone, but nothing here could have shown them.
	Untested []Finding     `json:"untested"`
	Drills   []DrillChange `json:"drills"`
}

// A DrillChange is one figure of a drill that differs from the baseline's.
type DrillChange struct {
	Drill  string `json:"drill"`
	Figure string `json:"figure"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Compare sets r.Comparison. Both results must be finished.
func (r *Result) Compare(baseline *Result) {
	c := &Comparison{New: []Finding{}, Unchanged: []Finding{}, Fixed: []Finding{}, Untested: []Finding{}, Drills: []DrillChange{}}
	now, before := r.allFindings(), baseline.allFindings()
	for _, f := range now {
		if hasFinding(before, f.ID) {
			c.Unchanged = append(c.Unchanged, f)
		} else {
			c.New = append(c.New, f)
		}
	}
	for _, f := range before {
		switch {
		case hasFinding(now, f.ID):
		case r.retested(&f, baseline):
			c.Fixed = append(c.Fixed, f)
		default:
			c.Untested = append(c.Untested, f)
		}
	}
	for _, drill := range r.Drills {
		if i := slices.IndexFunc(baseline.Drills, func(d Drill) bool { return d.Name == drill.Name }); i >= 0 {
			c.Drills = append(c.Drills, drillChanges(&baseline.Drills[i], &drill)...)
		}
	}
	r.Comparison = c
}

func hasFinding(findings []Finding, id string) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.ID == id })
}

// retested reports whether r exercised the finding's invariant and judged a
// fault that showed it in the baseline. The step may differ, as a fix often
// changes the agent's calls.
func (r *Result) retested(f *Finding, baseline *Result) bool {
	if i := r.rank(f.Invariant); i < 0 || r.Invariants[i].Exercised == 0 {
		return false
	}
	showed := map[[2]string]bool{}
	for _, cell := range baseline.Cells {
		if slices.Contains(cell.Shows, f.ID) {
			showed[[2]string{cell.Case, cell.Fault}] = true
		}
	}
	return slices.ContainsFunc(r.Cells, func(cell Cell) bool {
		return showed[[2]string{cell.Case, cell.Fault}] && !slices.ContainsFunc(cell.Shows, isDoubtID)
	})
}

func drillChanges(before, after *Drill) (changes []DrillChange) {
	old := before.figures()
	for i, figure := range after.figures() {
		if figure.Value != old[i].Value {
			changes = append(changes, DrillChange{after.Name, figure.Name, old[i].Value, figure.Value})
		}
	}
	return changes
}
