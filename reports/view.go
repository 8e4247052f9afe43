package reports

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/result"
)

// A view is what the page's script is given; web/types.d.ts has its shape.
// All wording is done here, so that the page agrees with the other formats.
type view struct {
	Verdict    invariants.Verdict `json:"verdict"`
	Verb       string             `json:"verb"`
	Target     string             `json:"target"`
	Headline   string             `json:"headline"`
	Runs       int                `json:"runs"`
	Violating  int                `json:"violating"`
	Judged     int                `json:"judged"`
	Gaps       []string           `json:"gaps"`
	Breadth    string             `json:"breadth"`
	Remarks    []result.Line      `json:"remarks"`
	Cards      []card             `json:"cards"`
	Play       string             `json:"play"`
	Cells      []viewCell         `json:"cells"`
	Invariants []result.Coverage  `json:"invariants"`
	Mechanisms []result.Mechanism `json:"mechanisms"`
	Reached    []string           `json:"reached"`
	Unreached  []string           `json:"unreached"`
	Drills     []viewDrill        `json:"drills"`
}

// A card is a finding or a doubt, with the run that stands for it.
type card struct {
	ID      string `json:"id"`
	Status  string `json:"status"` // violated, flaky, inconclusive or accepted
	Name    string `json:"name"`
	Message string `json:"message"`
	Context string `json:"context"`
	Advice  string `json:"advice"`
	Command string `json:"command"`
	Order   int64  `json:"order"`
	Cited   []int  `json:"cited"`
	Lines   []line `json:"lines"`
	Rows    []row  `json:"rows"`
	Caveat  string `json:"caveat"`
	Open    bool   `json:"open"`
}

// A viewCell also has its scenario as a shell word.
type viewCell struct {
	result.Cell
	Word string `json:"word"`
}

type viewDrill struct {
	result.Drill
	Figures []result.Line        `json:"figures"`
	Changes []result.DrillChange `json:"changes"`
}

const (
	bodyBudget = 12 << 20 // bytes, for all the bodies on a page
	unfolded   = 3        // cards that start open
)

func (r *report) view() view {
	v := view{
		Verdict: r.Verdict, Verb: r.Verb, Target: r.Target, Headline: r.headline(), Gaps: r.gaps(),
		Runs: r.Runs, Violating: r.Violating, Judged: r.Judged(), Breadth: r.breadth(),
		Remarks: append(r.remarks(), r.skipLines(100)...),
		Cards:   r.cards(), Play: r.Play,
		Invariants: r.Invariants, Mechanisms: r.Mechanisms, Reached: r.Reached, Unreached: r.Unreached,
	}
	for _, cell := range r.Cells {
		v.Cells = append(v.Cells, viewCell{cell, shellWord(cell.Scenario)})
	}
	for _, drill := range r.Drills {
		shown := viewDrill{Drill: drill, Figures: drill.Headlines()}
		if r.Comparison != nil {
			shown.Changes = r.Comparison.Drills
		}
		v.Drills = append(v.Drills, shown)
	}
	return v
}

func (r *report) cards() (cards []card) {
	findings, doubts := r.AllFindings(), r.AllDoubts()
	embedded := min(len(doubts), 4*maxDoubts)
	budget := bodyBudget / max(4, len(findings)+embedded)
	full, _ := r.highlights()
	open := full[:min(len(full), unfolded)]
	for _, f := range findings {
		c := card{
			ID: f.ID, Status: "violated", Name: f.Invariant, Message: f.Message, Advice: f.Fix, Command: f.Repro,
			Context: joinSet(" · ", r.circumstances(&f), labels(&f)), Order: f.Order, Cited: f.Events,
			Open: slices.ContainsFunc(open, func(other Finding) bool { return other.ID == f.ID }),
		}
		if f.Accepted != "" {
			c.Status = "accepted"
			c.Advice = joinSet("\n", "Accepted: "+f.Accepted, f.Fix)
		} else if f.Flaky {
			c.Status = "flaky"
			c.Advice = joinSet("\n", flakyAdvice, f.Fix)
		}
		cards = append(cards, c.with(r.excerptOf(&f), budget))
	}
	for i, d := range doubts {
		c := card{
			ID: d.ID, Status: "inconclusive", Name: "inconclusive", Message: strings.Join(d.Reasons(), "; "),
			Context: r.doubtContext(&d), Advice: d.Remedy, Order: d.Order,
			Open: d.Accepted == "" && len(full)+i < unfolded,
		}
		if d.Accepted != "" {
			c.Status = "accepted"
			c.Advice = joinSet("\n", "Accepted: "+d.Accepted, d.Remedy)
		}
		if d.Tape != "" {
			c.Command = ShellLine("mishap", "show", d.Tape)
		}
		if i >= embedded {
			d.Tape = ""
		}
		cards = append(cards, c.with(readExcerpt(d.Tape, "", nil), budget))
	}
	return cards
}

func (c card) with(tape *excerpt, budget int) card {
	c.Lines = tape.evidence(c.Cited)
	c.Rows = tape.rows(c.Cited, budget)
	if tape.err != nil {
		c.Caveat = "The tape could not be read: " + tape.err.Error()
	} else if tape.partial {
		c.Caveat = "This is part of a longer tape. mishap show prints all of it."
	}
	return c
}
