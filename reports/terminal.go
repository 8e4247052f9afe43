package reports

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/mishap-dev/mishap/reports/internal/format"
)

// A Terminal shows a job's progress and its result. Any goroutine may use it.
type Terminal struct {
	mu    sync.Mutex
	out   io.Writer
	paint palette
	live  bool // a bar may be redrawn in place
	width int

	now          func() time.Time
	began, drawn time.Time
	bar          string // what is on the last line now
	found        int
}

// maxFound is how many findings are announced as they come.
const maxFound = 10

// How often progress is shown, in a bar and in a log.
const (
	barInterval  = 100 * time.Millisecond
	lineInterval = 10 * time.Second
)

// NewTerminal writes to w, in colour and with a bar if that is a terminal.
// NO_COLOR turns the colour off, and CI the bar.
func NewTerminal(w io.Writer) *Terminal {
	t := &Terminal{out: w, width: 100, now: time.Now, began: time.Now(), paint: paletteFor(w)}
	t.drawn = t.began
	if columns, ok := columnsOf(w); ok {
		ci := os.Getenv("CI")
		t.live = ci == "" || ci == "false" || ci == "0"
		t.width = min(columns, 120)
	}
	return t
}

func columnsOf(w io.Writer) (columns int, isTerminal bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	columns, _, err := term.GetSize(int(file.Fd()))
	if columns == 0 {
		columns = 80
	}
	return columns, err == nil
}

// Progress says how many runs are done. A total of 0 is unknown.
func (t *Terminal) Progress(done, total int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, interval := t.now(), lineInterval
	if t.live {
		interval = barInterval
	}
	// The bar must be gone at the end: the result may go to another stream.
	if total > 0 && done >= total {
		t.drawBar("")
		return
	}
	if now.Sub(t.drawn) < interval {
		return
	}
	t.drawn = now
	elapsed := now.Sub(t.began)
	text := format.Count(done, "run") + " · " + format.Span(elapsed.Round(time.Second/10))
	if total > 0 {
		text = format.Number(done) + " of " + format.Count(total, "run")
		if done > 0 {
			left := time.Duration(float64(elapsed) * format.Ratio(total-done, done))
			text += " · " + (left + time.Second).Truncate(time.Second).String() + " left"
		}
	}
	if !t.live {
		t.write(text + "\n")
		return
	}
	if size := min(30, t.width-len(text)-4); total > 0 && size > 0 {
		full := max(0, size*done/total)
		t.drawBar(strings.Repeat("━", full) + t.paint.with(dim, strings.Repeat("─", size-full)) + "  " + text)
	} else {
		t.drawBar(clip(text, t.width-1))
	}
}

// Found announces a finding while the job goes on.
func (t *Terminal) Found(f *Finding) {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := joinSet("  ", "found "+f.Invariant, f.Scenario, f.Message)
	if t.found++; t.found > maxFound+1 {
		return
	} else if t.found > maxFound {
		text = "found more; the result lists them"
	}
	bar := t.bar
	t.drawBar("")
	t.write(t.paint.with(dim, plain(text)) + "\n")
	t.drawBar(bar)
}

// Clear removes the progress bar, so that something else can be printed.
func (t *Terminal) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drawBar("")
}

// Result shows a finished result.
func (t *Terminal) Result(r *Result) { t.show(func(p *page) { p.result(&report{Result: r}) }) }

// Finding shows one of a result's findings in full.
func (t *Terminal) Finding(r *Result, f *Finding) {
	t.show(func(p *page) { p.finding(&report{Result: r}, f) })
}

func (t *Terminal) show(lay func(*page)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drawBar("")
	page := &page{paint: t.paint, width: t.width}
	lay(page)
	t.write(page.String())
}

func (t *Terminal) drawBar(bar string) {
	if t.bar != "" || bar != "" {
		t.write("\r\x1b[K" + bar)
	}
	t.bar = bar
}

// write ignores errors: a closed pipe must not change the verdict.
func (t *Terminal) write(text string) { _, _ = io.WriteString(t.out, text) }

// A palette colours text, or does not.
type palette bool

// A style is the parameters of an SGR escape sequence.
type style string

const (
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "33"
	cyan   style = "36"
)

func paletteFor(w io.Writer) palette {
	_, isTerminal := columnsOf(w)
	return palette(isTerminal && os.Getenv("NO_COLOR") == "")
}

func (p palette) with(s style, text string) string {
	if !p || text == "" {
		return text
	}
	return fmt.Sprintf("\x1b[%sm%s\x1b[0m", s, text)
}
