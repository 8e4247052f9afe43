package reports

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/result"
)

// A view is what the page's script is given; web/types.d.ts has its shape.
// What is said of runs is worded here, so that the page agrees with the other formats.
type view struct {
	Verdict    invariants.Verdict `json:"verdict"`
	Verb       string             `json:"verb"`
	Target     string             `json:"target"`
	Headline   string             `json:"headline"`
	Runs       int                `json:"runs"`
	Violating  int                `json:"violating"`
	Judged     int                `json:"judged"`
	Gaps       []string           `json:"gaps"`
	Remarks    []result.Line      `json:"remarks"`
	Cards      []card             `json:"cards"`
	Invariants []result.Coverage  `json:"invariants"`
	Mechanisms []result.Mechanism `json:"mechanisms"`
	Skipped    []result.Skipped   `json:"skipped"`
	GaveUp     []result.GiveUp    `json:"gave_up"`
	Reached    []string           `json:"reached"`
	Unreached  []string           `json:"unreached"`
	Drills     []viewDrill        `json:"drills"`
	Play       string             `json:"play"`
	Steps      []result.Step      `json:"steps"`
	Squares    []viewSquare       `json:"squares"`
	// OtherRuns are those of squares that no card holds.
	OtherRuns []card `json:"other_runs"`
	// Texts holds each body once, since most are the same in every run.
	Texts []string `json:"texts"`
}

// A viewer makes a view.
type viewer struct {
	*report
	page     view
	findings map[string]*Finding
	cardOf   map[string]*card     // by id
	runOf    map[[2]string]string // the id of the card that holds a run, by what it shows and its tape
	textAt   map[string]int
	stuck    map[taskInRun]bool // the tasks that never ended
	size     int                // of the runs so far, roughly, in bytes
}

func (r *report) view() view {
	v := &viewer{
		report: r, findings: map[string]*Finding{}, cardOf: map[string]*card{},
		runOf: map[[2]string]string{}, textAt: map[string]int{}, stuck: r.stuckTasks(),
	}
	v.page = view{
		Verdict: r.Verdict, Verb: r.Verb, Target: r.Target, Headline: r.headline(), Gaps: r.gaps(),
		Runs: r.Runs, Violating: r.Violating, Judged: r.Judged(), Remarks: r.remarks(),
		Invariants: r.Invariants, Mechanisms: r.Mechanisms, Skipped: r.Skipped, GaveUp: r.GaveUp,
		Reached: r.Reached, Unreached: r.Unreached, Play: r.Play, Steps: r.Map.Steps,
	}
	v.addCards()
	for i := range r.Drills {
		v.addDrill(&r.Drills[i])
	}
	if len(r.Drills) == 0 {
		v.addSquares()
	}
	return v.page
}

// An account is what one run showed of a finding or a doubt, or that it held.
type account struct {
	Status string `json:"status"`
	// Card is the id of the finding or doubt, and Run that of the card with this very run, if the page holds it.
	Card    string `json:"card,omitempty"`
	Run     string `json:"run,omitempty"`
	Name    string `json:"name,omitempty"`
	Message string `json:"message,omitempty"`
	Context string `json:"context"`
	example *result.Example
}

// The statuses of cards and accounts, beside the verdicts.
const (
	flaky    = "flaky"
	accepted = "accepted"
)

var worstFirst = []string{
	string(invariants.Violated), flaky, string(invariants.Inconclusive), accepted, string(invariants.Held),
}

// accounts words examples, the worst first.
func (v *viewer) accounts(examples []result.Example) (all []account) {
	for i := range examples {
		e := &examples[i]
		a := account{Status: string(invariants.Held), Context: joinSet(" ", e.Scenario, e.Title), example: e}
		if c := v.cardOf[e.Shows]; c != nil {
			a.Status, a.Card, a.Name, a.Message = c.Status, c.ID, c.Name, c.Message
			a.Run = v.runOf[[2]string{e.Shows, e.Tape}]
		}
		// A finding's message is about its own run. Only its subject is true of them all.
		if f := v.findings[e.Shows]; f != nil {
			a.Message = cmp.Or(v.unended(e.Message, e.Task, e.Order), f.Subject)
			if e.Message == "" { // from a result that was saved with no map
				a.Context = "the worst run here is " + e.Scenario
			}
		}
		all = append(all, a)
	}
	slices.SortStableFunc(all, func(a, b account) int {
		return cmp.Or(cmp.Compare(slices.Index(worstFirst, a.Status), slices.Index(worstFirst, b.Status)),
			cmp.Compare(len(a.example.Faults), len(b.example.Faults)))
	})
	return all
}
