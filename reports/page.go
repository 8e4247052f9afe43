package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/reports/result"
)

// A page lays a result out as text.
type page struct {
	strings.Builder
	paint palette
	width int
}

// How much a page lists before it refers to the report.
const (
	maxFindings = 6
	maxOthers   = 40
	maxWays     = 4
	maxDoubts   = 5
	maxNames    = 12
)

// in makes text safe and colours it.
func (p *page) in(s style, text string) string { return p.paint.with(s, plain(text)) }

// marked puts a verdict's mark before the text, and its colour on both.
func (p *page) marked(verdict invariants.Verdict, text string) string {
	return p.in(colours[verdict], strings.TrimSpace(marks[verdict]+" "+text))
}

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

func (p *page) result(r *report) {
	full, rest := r.highlights()
	for _, f := range full {
		p.finding(r, &f)
		p.line()
	}
	if len(rest) > 0 {
		p.others(rest)
		p.line()
	}
	for _, d := range r.shownDoubts() {
		p.doubt(r, &d)
		p.line()
	}
	if more := len(r.Doubts) - len(r.shownDoubts()); more > 0 {
		p.line(p.marked(invariants.Inconclusive, ""), " ", format.Count(more, "more reason"), " in the report\n")
	}
	for i := range r.Drills {
		p.drill(&r.Drills[i])
	}
	p.tasks(r)
	p.summary(r)
}

// highlights picks the findings to show in full, which are the gravest.
func (r *report) highlights() (full, rest []Finding) {
	all := slices.Concat(r.Violations, r.Flaky)
	n := min(len(all), maxFindings)
	return all[:n], all[n:]
}

// others gives each finding a line.
func (p *page) others(findings []Finding) {
	p.line(p.in(bold, format.Count(len(findings), "more finding")))
	for _, f := range findings[:min(len(findings), maxOthers)] {
		p.line(p.name(&f), "  ", plain(f.Message), "  ",
			p.in(dim, joinSet(" · ", string(f.Code), causeBeyondCode(&f), cmp.Or(f.Tape, f.Scenario))))
	}
	if more := len(findings) - maxOthers; more > 0 {
		p.indented("and " + format.Number(more) + " more in the report")
	}
}

func (p *page) name(f *Finding) string {
	if f.Flaky {
		return p.marked(invariants.Inconclusive, f.Invariant+" (flaky)")
	}
	return p.marked(invariants.Violated, f.Invariant)
}

func (p *page) finding(r *report, f *Finding) {
	p.line(p.name(f), "  ", p.in(bold, f.Message))
	p.indented(p.in(dim, r.circumstances(f)))
	p.indented(p.in(dim, labels(f)))
	excerpt := r.excerptOf(f)
	lines := excerpt.evidence(f.Events)
	if len(lines) > 0 || excerpt.err != nil {
		p.line()
	}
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
	p.ways(f)
	if f.Flaky || f.Fix != "" || f.Repro != "" {
		p.line()
	}
	if f.Flaky {
		p.indented(flakyAdvice)
	}
	for advice := range strings.SplitSeq(f.Fix, "\n") {
		p.indented(plain(advice))
	}
	p.indented(p.in(cyan, f.Repro))
}

// ways gives a line to each other call at which a finding shows, and to each consequence.
func (p *page) ways(f *Finding) {
	seen, shown := map[result.Label]bool{{Code: f.Code, Subject: f.Subject}: true}, 0
	for _, way := range f.Also {
		its := result.Label{Code: way.Code, Subject: way.Subject}
		if shown == maxWays || seen[its] && len(f.Also) > maxWays {
			continue // with little room, another call says more than another cause
		}
		if shown++; shown == 1 {
			p.line()
		}
		seen[its] = true
		p.indented(relation(f, &way) + ": " + plain(way.Message) + "  " +
			p.in(dim, joinSet(" · ", way.Scenario, causeBeyondCode(&way), label(its))))
	}
	if more := len(f.Also) - shown; more > 0 {
		p.indented(p.in(dim, "It shows in "+format.Count(more, "more way")+", which the report lists."))
	}
}

func (p *page) doubt(r *report, d *result.Doubt) {
	headline, detail, _ := strings.Cut(d.Reason, "\n")
	p.line(p.marked(invariants.Inconclusive, "inconclusive"), "  ", p.in(bold, headline))
	p.indented(p.in(dim, r.doubtContext(d)))
	for _, also := range d.Grounds()[1:] {
		detail = joinSet("\n", detail, joinSet(" ", "Also", label(also.Label))+": "+also.Reason)
	}
	for text := range strings.Lines(Printable(joinSet("\n", detail, d.Remedy))) {
		p.indented(strings.TrimSuffix(text, "\n"))
	}
	if d.Tape != "" {
		p.indented(p.in(cyan, ShellLine("mishap", "show", d.Tape)))
	}
}

// textOf returns what is laid out on a page with no colour.
func textOf(lay func(*page)) string {
	var p page
	lay(&p)
	return p.String()
}

func (r *report) findingText(f *Finding) string { return textOf(func(p *page) { p.finding(r, f) }) }

func (r *report) doubtText(d *result.Doubt) string { return textOf(func(p *page) { p.doubt(r, d) }) }
