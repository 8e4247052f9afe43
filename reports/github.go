package reports

import (
	"fmt"
	"io"
	"strings"
)

// WriteAnnotations writes the workflow commands that make GitHub Actions show
// each finding and doubt on the run's page.
func WriteAnnotations(w io.Writer, finished *Result) error {
	r := &report{Result: finished}
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var out strings.Builder
	annotate := func(level, title, text string) {
		fmt.Fprintf(&out, "::%s title=%s::%s\n", level, property.Replace(plain("mishap: "+title)),
			message.Replace(strings.TrimSpace(text)))
	}
	for _, f := range r.Violations {
		annotate("error", f.Invariant, r.findingText(&f))
	}
	for _, f := range r.Flaky {
		annotate("warning", f.Invariant+" (flaky)", r.findingText(&f))
	}
	for _, gap := range r.gaps() {
		annotate("warning", "inconclusive", gap)
	}
	for _, d := range r.shownDoubts() {
		annotate("warning", "inconclusive", r.doubtText(&d))
	}
	for _, entry := range r.Stale {
		annotate("notice", "stale entry", plain(stale(entry)))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// writeMarkdown writes a job summary. Text that is not ours goes only into
// code, where nothing becomes a link, a mention or markup.
func (r *report) writeMarkdown(w io.Writer) error {
	var out strings.Builder
	block := func(layout string, args ...any) { fmt.Fprintf(&out, layout+"\n\n", args...) }
	block("## %s mishap %s: %s", marks[r.Verdict], plain(r.Verb), r.Verdict)
	block("%s", joinSet(" · ", codeSpan(r.Target), r.headline()))
	for _, gap := range r.gaps() {
		block("> %s", gap)
	}
	full, rest := r.highlights()
	for _, f := range full {
		block("%s", codeBlock(r.findingText(&f)))
	}
	if len(rest) > 0 {
		block("%s", codeBlock(textOf(func(p *page) { p.others(rest) })))
	}
	for _, d := range r.shownDoubts() {
		block("%s", codeBlock(r.doubtText(&d)))
	}
	if len(r.Doubts) > len(r.shownDoubts()) {
		block("The rest is in `%s`.", htmlFile)
	}
	for i := range r.Drills {
		block("%s", codeBlock(textOf(func(p *page) { p.drill(&r.Drills[i]) })))
	}
	rows := append(r.scope(maxNames), r.remarks()...)
	if len(rows) > 0 {
		out.WriteString("| | |\n|---|---|\n")
	}
	for _, row := range rows {
		fmt.Fprintf(&out, "| %s | %s |\n", row.Name, strings.ReplaceAll(codeSpan(row.Value), "|", `\|`))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func codeSpan(text string) string {
	if text == "" {
		return ""
	}
	text = plain(text)
	ticks := fence(text, "`")
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func codeBlock(text string) string {
	ticks := fence(text, "```")
	return ticks + "text\n" + strings.TrimRight(text, "\n") + "\n" + ticks
}

// fence lengthens a run of backticks until the text has none as long.
func fence(text, ticks string) string {
	longest, run := 0, 0
	for _, c := range text {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(len(ticks), longest+1))
}
