package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/reports/result"
)

// How much the table of tasks has room for.
const (
	maxTaskRows = 20
	minAbout    = 30
)

// tasks says which of a tape's many tasks broke what.
func (p *page) tasks(r *report) {
	if len(r.Tasks) == 0 {
		return
	}
	p.line(p.in(bold, tasksHeadline(r)))
	shown, worst := r.Tasks[:min(len(r.Tasks), maxTaskRows)], r.Tasks[0]
	manyTapes := slices.ContainsFunc(shown, func(t result.Task) bool { return t.Tape != worst.Tape })
	type row struct {
		verdict           invariants.Verdict
		task, what, about string
	}
	rows := []row{{task: "task", what: "what broke", about: "asked"}}
	for _, t := range shown {
		id, about := t.ID, t.About
		if manyTapes {
			id = t.Tape + " " + id
		}
		for _, problem := range t.Problems {
			rows = append(rows, row{problem.Verdict, plain(id), plain(problemText(problem)), plain(about)})
			id, about = "", ""
		}
	}
	var taskWidth, whatWidth int
	for _, row := range rows {
		taskWidth = max(taskWidth, utf8.RuneCountInString(row.task))
		whatWidth = max(whatWidth, utf8.RuneCountInString(row.what))
	}
	for _, row := range rows {
		text := fmt.Sprintf(" %-*s  %-*s  ", taskWidth, row.task, whatWidth, row.what)
		about := clip(row.about, max(p.width-taskWidth-whatWidth-8, minAbout))
		if row.verdict == "" {
			p.line("   ", p.paint.with(dim, text+about))
		} else {
			p.line("  ", p.marked(row.verdict, ""), text, about)
		}
	}
	if more := len(r.Tasks) - len(shown); more > 0 {
		p.indented("and " + format.Number(more) + " more, which --json lists")
	}
	p.line()
	p.indented(p.in(cyan, ShellLine("mishap", "show", worst.Tape, "--task", worst.ID)))
	p.indented(p.in(cyan, ShellLine("mishap", "distill", worst.Tape)))
	p.line()
}

func tasksHeadline(r *report) string {
	counts := map[invariants.Verdict]int{}
	for _, t := range r.Tasks {
		counts[t.Verdict]++
	}
	var parts []string
	if n := counts[invariants.Violated]; n > 0 {
		parts = append(parts, format.Number(n)+" broke an invariant")
	}
	if n := counts[invariants.Inconclusive]; n > 0 {
		parts = append(parts, format.Number(n)+" in doubt")
	}
	return format.Count(r.TaskCount, "task") + ": " + strings.Join(parts, ", ")
}

func problemText(problem result.Problem) string {
	name := cmp.Or(problem.Invariant, string(problem.Code))
	if problem.Verdict == invariants.Inconclusive && problem.Invariant != "" {
		name = "maybe " + name
	}
	return joinSet(": ", name, problem.Subject)
}
