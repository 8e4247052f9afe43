package reports

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/invariants"
)

// A page lays a result out as text.
type page struct {
	strings.Builder
	paint palette
	width int
}

// How much a page lists before it refers to the report.
const (
	maxFindings = 20
	maxDoubts   = 5
	maxNames    = 12
)

// in makes text safe and colours it.
func (p *page) in(s style, text string) string { return p.paint.with(s, plain(text)) }

func (p *page) line(parts ...string) {
	p.WriteString(defuse(strings.TrimRight(strings.Join(parts, ""), " ")) + "\n")
}

// indented writes a line under a heading, unless there is nothing to say.
func (p *page) indented(text string) {
	if text != "" {
		p.line("  ", text)
	}
}

// defuse keeps a CI runner that reads the log from taking a line for a command.
func defuse(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	return line
}

func (p *page) result(r *Result) {
	for i, f := range slices.Concat(r.Violations, r.Flaky) {
		if i < maxFindings {
			p.finding(r, &f)
		} else {
			p.title(&f)
		}
		p.line()
	}
	for _, d := range r.Doubts[:min(len(r.Doubts), maxDoubts)] {
		p.doubt(r, &d)
		p.line()
	}
	if more := len(r.Doubts) - maxDoubts; more > 0 {
		p.line(p.in(yellow, markInconclusive), " ", count(more, "more reason"), " in the report\n")
	}
	for i := range r.Drills {
		p.drill(&r.Drills[i])
	}
	p.summary(r)
}

func (p *page) title(f *Finding) {
	switch {
	case f.Accepted != "":
		p.line(p.in(dim, markAccepted+" "+f.Invariant), "  ", plain(f.Message))
	case f.Flaky:
		p.line(p.in(yellow, markInconclusive+" "+f.Invariant+" (flaky)"), "  ", p.in(bold, f.Message))
	default:
		p.line(p.in(red, markViolated+" "+f.Invariant), "  ", p.in(bold, f.Message))
	}
}

func (p *page) finding(r *Result, f *Finding) {
	p.title(f)
	p.indented(p.in(dim, r.circumstances(f)))
	p.indented(p.in(dim, otherFaults(f)))
	p.line()
	excerpt := r.excerptOf(f)
	lines := excerpt.evidence(f.Events)
	for _, l := range lines {
		text := l.Text
		if l.Fault {
			text = p.paint.with(yellow, text)
		}
		p.line(p.paint.with(dim, l.Stamp), joinSet("   ", text, p.paint.with(bold, l.Note)))
	}
	if excerpt.err != nil {
		p.indented(p.in(dim, "The tape could not be read: "+excerpt.err.Error()))
	}
	if len(lines) > 0 || excerpt.err != nil {
		p.line()
	}
	if f.Flaky {
		p.indented(flakyAdvice)
	}
	p.indented(plain(f.Fix))
	p.indented(p.in(cyan, f.Repro))
}

func (p *page) doubt(r *Result, d *Doubt) {
	p.line(p.in(yellow, markInconclusive+" inconclusive"), "  ", p.in(bold, d.Reason))
	p.indented(p.in(dim, r.doubtRuns(d)))
	for _, reason := range d.Also {
		p.indented("Also: " + plain(reason))
	}
	for text := range strings.Lines(Printable(d.Remedy)) {
		p.indented(strings.TrimSuffix(text, "\n"))
	}
	if d.Tape != "" {
		p.indented(p.in(cyan, ShellLine("mishap", "show", d.Tape)))
	}
}

func (p *page) drill(d *Drill) {
	p.line(p.in(bold, joinSet(" ", d.Name, d.Title)), p.in(dim, "  "+count(d.Total.Tasks, "task")+" in "+spanMS(d.DurationMS)))
	p.indented(p.paint.with(dim, fmt.Sprintf("%-22s", "backlog")) + sparkline(d.Series.Samples, 52))
	figures := d.figures()
	rows := (len(figures) + 1) / 2
	for i, left := range figures[:rows] {
		var right figure
		if i+rows < len(figures) {
			right = figures[i+rows]
		}
		p.line("  ", p.paint.with(dim, fmt.Sprintf("%-22s", left.Name)), fmt.Sprintf("%-18s ", left.Value),
			p.paint.with(dim, fmt.Sprintf("%-22s", right.Name)), right.Value)
	}
	p.line()
}

func sparkline(samples []Sample, width int) string {
	peaks, top := make([]int, min(width, len(samples))), 1
	for i, sample := range samples {
		at := i * len(peaks) / len(samples)
		peaks[at], top = max(peaks[at], sample.Backlog), max(top, sample.Backlog)
	}
	var line []rune
	for _, peak := range peaks {
		line = append(line, '▁'+rune(7*peak/top))
	}
	return string(line)
}

func (p *page) summary(r *Result) {
	colour := map[invariants.Verdict]style{invariants.Held: green, invariants.Violated: red, invariants.Inconclusive: yellow}
	p.line(p.in(colour[r.Verdict], mark(r.Verdict)+" "+string(r.Verdict)), "  ", r.headline())
	for _, gap := range r.gaps() {
		p.indented(gap)
	}
	for _, l := range append(r.scope(maxNames), r.remarks()...) {
		p.labelled(l.Name, l.Value)
	}
	if r.folder != "" {
		p.line("  ", p.paint.with(dim, fmt.Sprintf("%-15s", "report")), p.in(cyan, filepath.Join(r.folder, htmlFile)))
	}
}

// remarks lists what was accepted, what changed and what else the user should know.
func (r *Result) remarks() (lines []figure) {
	for _, f := range r.Accepted {
		lines = append(lines, figure{"accepted", fmt.Sprintf("%s: %s (%s)", f.Invariant, f.Message, f.Accepted)})
	}
	for _, d := range r.AcceptedDoubts {
		lines = append(lines, figure{"accepted", fmt.Sprintf("%s: %s (%s)", count(d.Runs, "inconclusive run"), d.Reason, d.Accepted)})
	}
	for _, entry := range r.Stale {
		lines = append(lines, figure{"stale", entry.stale()})
	}
	lines = append(lines, r.Comparison.changes()...)
	for _, note := range r.Notes {
		lines = append(lines, figure{"note", note})
	}
	return lines
}

// labelled wraps text beside a label.
func (p *page) labelled(label, text string) {
	const margin = 17
	row := ""
	flush := func() {
		p.line("  ", p.paint.with(dim, fmt.Sprintf("%-*s", margin-2, label)), row)
		label, row = "", ""
	}
	for paragraph := range strings.Lines(Printable(text)) {
		for word := range strings.FieldsSeq(paragraph) {
			if row != "" && margin+utf8.RuneCountInString(row+word) >= p.width {
				flush()
			}
			row = joinSet(" ", row, word)
		}
		flush()
	}
}
