package reports

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/reports/result"
)

func (p *page) drill(d *result.Drill) {
	p.line(p.in(bold, joinSet(" ", d.Name, d.Title)),
		p.in(dim, "  "+format.Count(d.Total.Tasks, "task")+" in "+format.SpanMS(d.DurationMS)))
	p.indented(p.paint.with(dim, fmt.Sprintf("%-22s", "backlog")) + sparkline(d.Series.Samples, 52))
	figures := d.Headlines()
	rows := (len(figures) + 1) / 2
	for i, left := range figures[:rows] {
		var right result.Line
		if i+rows < len(figures) {
			right = figures[i+rows]
		}
		p.line("  ", p.paint.with(dim, fmt.Sprintf("%-22s", left.Name)), fmt.Sprintf("%-18s ", left.Value),
			p.paint.with(dim, fmt.Sprintf("%-22s", right.Name)), right.Value)
	}
	p.line()
}

func sparkline(samples []result.Sample, width int) string {
	peaks, top := make([]int, min(width, len(samples))), 1
	for i, sample := range samples {
		at := i * len(peaks) / len(samples)
		peaks[at] = max(peaks[at], sample.Backlog)
		top = max(top, sample.Backlog)
	}
	var line []rune
	for _, peak := range peaks {
		line = append(line, '▁'+rune(7*format.Ratio(peak, top)))
	}
	return string(line)
}

func (p *page) summary(r *report) {
	p.line(p.marked(r.Verdict, string(r.Verdict)), "  ", r.headline())
	for _, gap := range r.gaps() {
		p.indented(gap)
	}
	for _, l := range append(r.scope(maxNames), r.remarks()...) {
		p.labelled(l.Name, l.Value)
	}
	if r.Folder != "" {
		p.line("  ", p.paint.with(dim, fmt.Sprintf("%-15s", "report")), p.in(cyan, filepath.Join(r.Folder, htmlFile)))
	}
}

// labelled wraps text beside a label.
func (p *page) labelled(label, text string) {
	const margin = 17
	for paragraph := range strings.Lines(Printable(text)) {
		for _, row := range Wrap(paragraph, p.width-margin) {
			p.line("  ", p.paint.with(dim, fmt.Sprintf("%-*s", margin-2, label)), row)
			label = ""
		}
	}
}

// Wrap breaks a paragraph between words, into one or more rows of up to that many characters.
func Wrap(paragraph string, width int) []string {
	rows := []string{""}
	for word := range strings.FieldsSeq(paragraph) {
		if row := &rows[len(rows)-1]; *row == "" || utf8.RuneCountInString(*row+word) < width {
			*row = joinSet(" ", *row, word)
		} else {
			rows = append(rows, word)
		}
	}
	return rows
}
