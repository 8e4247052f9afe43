package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/tape/match"
)

// WriteDiff prints the alignment of two tapes: a line for each call, and under
// a changed one, its first differences.
func WriteDiff(w io.Writer, differences []match.Difference) error {
	p := &page{paint: paletteFor(w)}
	counts, moved := map[match.Change]int{}, 0
	for _, d := range differences {
		counts[d.Change]++
		if d.Moved {
			moved++
		}
		p.difference(d)
	}
	if counts[match.Same] == len(differences) && moved == 0 {
		p.line("\nThe tapes agree: ", format.Count(len(differences), "call"), ".")
	} else {
		p.line(fmt.Sprintf("\n%d the same, %d changed, %d only on the first tape, %d only on the second, %d moved.",
			counts[match.Same], counts[match.Changed], counts[match.OnlyInA], counts[match.OnlyInB], moved))
	}
	_, err := io.WriteString(w, strings.TrimPrefix(p.String(), "\n"))
	return err
}

var looks = map[match.Change]struct {
	sign   string
	colour style
}{match.Same: {" ", dim}, match.Changed: {"~", yellow}, match.OnlyInA: {"-", red}, match.OnlyInB: {"+", green}}

func (p *page) difference(d match.Difference) {
	look := looks[d.Change]
	place := func(n int) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprint("#", n)
	}
	text := fmt.Sprintf("%s %5s %5s  %s", look.sign, place(d.A), place(d.B), d.Name)
	if d.Moved {
		text += "   moved"
	}
	p.line(p.in(look.colour, text))
	p.mismatch("request", d.Request)
	p.mismatch("reply", d.Reply)
}

func (p *page) mismatch(side string, m *match.Mismatch) {
	if m == nil {
		return
	}
	p.line(showMargin, p.in(bold, "the "+side+" differs at "+m.Where))
	for text := range strings.Lines(Printable(m.Diff)) {
		text = strings.TrimSuffix(text, "\n")
		if strings.HasPrefix(text, "-") {
			text = p.paint.with(red, text)
		} else if strings.HasPrefix(text, "+") {
			text = p.paint.with(green, text)
		}
		p.line(showMargin, text)
	}
	if m.Rule != "" {
		p.line(showMargin, p.in(dim, "to accept it, in mishap.yaml: "+m.Rule))
	}
}
