package result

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
	c := new(Comparison)
	now, before := r.AllFindings(), baseline.AllFindings()
	known := symptomsOf(before)
	for _, f := range now {
		if known[f.symptom()] {
			c.Unchanged = append(c.Unchanged, f)
		} else {
			c.New = append(c.New, f)
		}
	}
	still, retested := symptomsOf(now), r.retested(baseline)
	for _, f := range before {
		switch i := r.rank(f.Invariant); {
		case still[f.symptom()]:
		case retested[f.ID] && i >= 0 && r.Invariants[i].Exercised > 0:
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

// A symptom is a finding without its diagnosis: a duplicate that goes from
// having no key to having a bad one has not been fixed.
type symptom struct{ invariant, subject, cause string }

func (f *Finding) symptom() symptom { return symptom{f.Invariant, f.Subject, f.Cause} }

func symptomsOf(findings []Finding) map[symptom]bool {
	symptoms := make(map[symptom]bool, len(findings))
	for _, f := range findings {
		symptoms[f.symptom()] = true
	}
	return symptoms
}

// retested gives the baseline's findings for which r judged a fault that showed
// them. The step may differ, as a fix often changes the agent's calls.
func (r *Result) retested(baseline *Result) map[string]bool {
	judged := map[[2]string]bool{}
	for _, cell := range r.Cells {
		if !slices.ContainsFunc(cell.Shows, isDoubtID) {
			judged[[2]string{cell.Case, cell.Fault}] = true
		}
	}
	ids := map[string]bool{}
	for _, cell := range baseline.Cells {
		for _, id := range cell.Shows {
			ids[id] = ids[id] || judged[[2]string{cell.Case, cell.Fault}]
		}
	}
	return ids
}

func drillChanges(before, after *Drill) (changes []DrillChange) {
	old := before.Headlines()
	for i, figure := range after.Headlines() {
		if figure.Value != old[i].Value {
			changes = append(changes, DrillChange{after.Name, figure.Name, old[i].Value, figure.Value})
		}
	}
	return changes
}
