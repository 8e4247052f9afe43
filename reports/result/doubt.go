package result

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Doubt is a group of runs that could not be judged, all for the same
// reasons. One with no runs is about a case as a whole.
type Doubt struct {
	ID      string     `json:"id"`
	Code    event.Code `json:"code,omitempty"`
	Subject string     `json:"subject,omitempty"`
	Reason  string     `json:"reason"`
	Remedy  string     `json:"remedy,omitempty"`
	// Also holds the runs' further reasons, and AlsoCodes their labels, in the same order.
	Also      []string `json:"also,omitempty"`
	AlsoCodes []Label  `json:"also_codes,omitempty"`
	Runs      int      `json:"runs"`
	// The rest describes the first of the runs, or the first that has a tape.
	Order    int64  `json:"order"`
	Case     string `json:"case,omitempty"`
	Scenario string `json:"scenario"`
	Title    string `json:"title,omitempty"`
	Tape     string `json:"tape,omitempty"`
	Accepted string `json:"accepted,omitempty"`
}

// A Label is what an accept entry knows a doubt or a finding by.
type Label struct {
	Code    event.Code `json:"code"`
	Subject string     `json:"subject,omitempty"`
}

// A Ground is one of a doubt's reasons.
type Ground struct {
	Label
	Reason string
}

func groundOf(d event.Doubt) Ground {
	return Ground{Label{cmp.Or(d.Code, event.CodeOtherDoubt), d.Subject}, d.Reason}
}

// DoubtCase adds doubts about a case as a whole. Until each is accepted, the
// verdict is inconclusive at best. Adding one again changes nothing.
func (r *Result) DoubtCase(name string, doubts ...event.Doubt) {
	for _, d := range doubts {
		doubt := newDoubt("case", []event.Doubt{d})
		doubt.Case = name
		r.foldDoubt(doubt)
	}
}

// doubtOf groups by all of a run's reasons, so that accepting one of them
// cannot hide another.
func doubtOf(run *Run) Doubt {
	doubts := run.Judgement.Doubts
	if len(doubts) == 0 {
		doubts = []event.Doubt{{Reason: "the run could not be judged"}}
	}
	doubt := newDoubt("runs", doubts)
	doubt.Runs = 1
	doubt.Order = run.Order
	doubt.Case = run.Case
	doubt.Scenario = run.Scenario
	doubt.Title = run.Title
	doubt.Tape = run.Tape
	return doubt
}

// newDoubt takes its headline from the first doubt.
// The scope keeps a case's doubt apart from the same one in runs.
func newDoubt(scope string, doubts []event.Doubt) Doubt {
	first := groundOf(doubts[0])
	var others []Ground
	for _, d := range doubts[1:] {
		if g := groundOf(d); g != first && !slices.Contains(others, g) {
			others = append(others, g)
		}
	}
	slices.SortFunc(others, func(a, b Ground) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Subject, b.Subject))
	})
	doubt := Doubt{Code: first.Code, Subject: first.Subject, Reason: first.Reason, Remedy: doubts[0].Remedy}
	for _, g := range others {
		doubt.Also = append(doubt.Also, g.Reason)
		doubt.AlsoCodes = append(doubt.AlsoCodes, g.Label)
	}
	parts := []string{scope}
	for _, g := range doubt.Grounds() {
		parts = append(parts, string(g.Code), g.Subject, g.Reason)
	}
	doubt.ID = idOf(doubtPrefix, parts...)
	return doubt
}

// OfCase reports whether the doubt is about a case as a whole.
func (d *Doubt) OfCase() bool { return d.Runs == 0 }

// Reasons lists the text of each ground.
func (d *Doubt) Reasons() []string { return append([]string{d.Reason}, d.Also...) }

// Grounds lists the reasons with their labels.
func (d *Doubt) Grounds() []Ground {
	grounds := []Ground{{Label{d.Code, d.Subject}, d.Reason}}
	for i, reason := range d.Also {
		g := Ground{Reason: reason}
		if i < len(d.AlsoCodes) { // a saved result may have none
			g.Label = d.AlsoCodes[i]
		}
		grounds = append(grounds, g)
	}
	return grounds
}
