package reports

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/result"
)

// A card is a finding or a doubt, with one run that shows it.
type card struct {
	ID      string `json:"id"`
	Status  string `json:"status"` // violated, flaky, inconclusive or accepted
	Name    string `json:"name"`
	Message string `json:"message"`
	Cause   string `json:"cause,omitempty"`
	Context string `json:"context"`
	Advice  string `json:"advice"`
	Command string `json:"command"`
	Cited   []int  `json:"cited"`
	Lines   []line `json:"lines"`
	Rows    []row  `json:"rows"`
	Caveat  string `json:"caveat"`
	Open    bool   `json:"open"`
	// Echo is set on a further way of the finding before it, and says what it is to that.
	Echo string `json:"echo,omitempty"`
}

const (
	bodyBudget = 12 << 20 // bytes, for all the bodies of findings and doubts
	unfolded   = 3        // cards that start open
	rowSize    = 250      // bytes, about, without its bodies
)

func (v *viewer) addCards() {
	findings, doubts := v.AllFindings(), v.AllDoubts()
	embedded := min(len(doubts), 4*maxDoubts)
	budget := bodyBudget / max(4, len(findings)+embedded)
	opened := 0
	opens := func(c *card) bool {
		if c.Echo != "" || c.Status == accepted {
			return false
		}
		opened++
		return opened <= unfolded
	}
	for _, lead := range slices.Concat(v.Violations, v.Flaky, v.Accepted) {
		for i, way := range lead.Ways() {
			f := &way
			v.findings[f.ID] = f
			c := v.findingCard(f)
			if i > 0 {
				c.Echo = relation(&lead, f)
			}
			c.Open = opens(&c)
			v.embed(&c, v.excerptOf(f), f.Task, budget)
			v.addCard(c, f.Tape)
		}
	}
	for i, d := range doubts {
		c := v.doubtCard(&d)
		c.Open = opens(&c)
		if i < embedded {
			v.embed(&c, readExcerpt(d.Tape, "", nil), "", budget)
		}
		v.addCard(c, d.Tape)
	}
}

func (v *viewer) addCard(c card, tape string) {
	v.page.Cards = append(v.page.Cards, c)
	v.cardOf[c.ID] = &c
	if len(c.Rows) > 0 {
		v.runOf[[2]string{c.ID, tape}] = c.ID
	}
}

func (v *viewer) findingCard(f *Finding) card {
	c := card{
		ID: f.ID, Status: string(invariants.Violated), Name: f.Invariant, Cause: f.Cause, Cited: f.Events,
		Message: v.unended(f.Message, f.Task, f.Order), Advice: f.Fix, Command: f.Repro,
		Context: joinSet(" · ", v.circumstances(f), v.asPlayed(f), labels(f)),
	}
	if f.Accepted != "" {
		c.Status = accepted
		c.Advice = joinSet("\n", "Accepted: "+f.Accepted, f.Fix)
	} else if f.Flaky {
		c.Status = flaky
		c.Advice = joinSet("\n", flakyAdvice, f.Fix)
	}
	return c
}

func (v *viewer) doubtCard(d *result.Doubt) card {
	c := card{
		ID: d.ID, Status: string(invariants.Inconclusive), Name: string(invariants.Inconclusive),
		Message: strings.Join(d.Reasons(), "; "), Context: v.doubtContext(d), Advice: d.Remedy,
	}
	if d.Accepted != "" {
		c.Status = accepted
		c.Advice = joinSet("\n", "Accepted: "+d.Accepted, d.Remedy)
	}
	if d.Tape != "" {
		c.Command = ShellLine("mishap", "show", d.Tape)
	}
	return c
}

// embed puts a run into a card, with budget bytes for its bodies.
func (v *viewer) embed(c *card, tape *excerpt, task string, budget int) {
	c.Message, c.Cited = tape.recount(c.Message, c.Cited)
	c.Lines = tape.fullEvidence(c.Cited, task)
	c.Rows = tape.rows(c.Cited, budget)
	for _, r := range c.Rows {
		v.size += rowSize
		v.intern(r.Sent)
		v.intern(r.Got)
	}
	if tape.err != nil {
		c.Caveat = "The tape could not be read: " + tape.err.Error()
	} else if tape.partial {
		c.Caveat = "This is part of a longer tape. mishap show prints all of it."
	}
}

func (v *viewer) intern(parts []part) {
	for i, p := range parts {
		if _, known := v.textAt[p.Text]; !known {
			v.textAt[p.Text] = len(v.page.Texts)
			v.page.Texts = append(v.page.Texts, p.Text)
			v.size += len(p.Text)
		}
		parts[i].TextAt = v.textAt[p.Text]
	}
}
