package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/reports/result"
)

// A viewSquare has the status of its first account.
type viewSquare struct {
	Case string `json:"case,omitempty"`
	result.Strike
	Runs     int       `json:"runs"`
	Accounts []account `json:"accounts"`
	// Shared means that other faults fired in that account's run, so this one may not be to blame.
	Shared bool `json:"shared,omitempty"`
	// Word is that run's scenario as a shell word, and Show the command that prints its tape.
	Word string `json:"word"`
	Show string `json:"show,omitempty"`
}

// What the runs of squares may add to a page.
const (
	maxOtherRuns = 250
	otherBudget  = 6 << 20   // bytes, for all of them
	otherBodies  = 512 << 10 // bytes, for the bodies of one
)

func (v *viewer) addSquares() {
	for i := range v.Map.Squares {
		s := &v.Map.Squares[i]
		accounts := v.accounts(s.Examples)
		if len(accounts) == 0 {
			continue
		}
		for j, a := range accounts {
			accounts[j].Context = joinSet(" · ", a.Context, company(a.example, s.Fault))
		}
		worst := accounts[0].example
		square := viewSquare{
			Case: s.Case, Strike: s.Strike, Runs: s.Runs, Accounts: accounts,
			Shared: worst.Shows != "" && len(worst.Faults) > 1, Word: shellWord(worst.Scenario),
		}
		if worst.Tape != "" {
			square.Show = ShellLine("mishap", "show", worst.Tape)
		}
		v.page.Squares = append(v.page.Squares, square)
	}
	// Each square gets the run of its first account before any gets a second.
	room := v.size + otherBudget
	for depth, more := 0, true; more; depth++ {
		more = false
		for _, s := range v.page.Squares {
			if depth < len(s.Accounts) {
				more = true
				v.link(&s.Accounts[depth], s.Case, len(v.page.OtherRuns) < maxOtherRuns && v.size < room)
			}
		}
	}
}

// company says what else struck in a square's run.
func company(e *result.Example, fault string) string {
	others := slices.DeleteFunc(slices.Clone(e.Faults), func(name string) bool { return name == fault })
	switch {
	case len(others) > 0:
		return "together with " + some(others, 6)
	case e.Strikes > 1:
		return "it also fired at " + format.Count(e.Strikes-1, "other step")
	}
	return ""
}

// link gives an account its run, if the page has that already or has room for it.
func (v *viewer) link(a *account, inCase string, roomy bool) {
	e := a.example
	key := [2]string{e.Shows, e.Tape}
	if _, tried := v.runOf[key]; !tried && roomy && a.Card != "" && e.Tape != "" {
		c := v.otherRun(a, inCase)
		if v.runOf[key] = ""; len(c.Rows) > 0 {
			v.runOf[key], v.cardOf[c.ID] = c.ID, &c
			v.page.OtherRuns = append(v.page.OtherRuns, c)
		}
	}
	if a.Run = v.runOf[key]; a.Run != "" {
		a.Message = v.cardOf[a.Run].Message
	}
}

func (v *viewer) otherRun(a *account, inCase string) card {
	e, like := a.example, v.cardOf[a.Card]
	c := card{
		ID: fmt.Sprint(like.ID, "-", e.Order), Status: like.Status, Name: like.Name, Cause: like.Cause, Advice: like.Advice,
		Message: a.Message, Context: v.place(e.Scenario, e.Title, inCase), Cited: e.Events,
		Command: ShellLine("mishap", "show", e.Tape),
	}
	if f := v.findings[e.Shows]; f != nil && f.Case == inCase && f.Repro != "" { // a case may have a command of its own
		c.Command = withTape(f.Repro, f.Tape, e.Tape)
	}
	v.embed(&c, readExcerpt(e.Tape, e.Task, e.Events), e.Task, otherBodies)
	c.Lines = nil
	return c
}

// withTape makes a shell line name another tape.
func withTape(line, old, tape string) string {
	return strings.Replace(line, " "+ShellLine(old), " "+ShellLine(tape), 1)
}
