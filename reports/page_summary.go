package reports

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/invariants"
)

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
		line = append(line, '▁'+rune(7*ratio(peak, top)))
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
