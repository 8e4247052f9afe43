// Package importer turns other tools' recordings into tapes. A reader knows
// one format and yields raw exchanges, or spans; everything after that is shared.
//
// A JSON export is read in two passes, so that its size does not bound memory:
// the first notes where each record lies, and the second reads them in the order of time.
package importer

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// A format is a kind of cassette, which is read whole.
type format struct {
	name    string
	matches func(*source) bool
	read    func(*source, *recording) error
}

// The others come before vcrpy, whose layouts are the loosest.
var formats = []format{httprr, rubyVCR, goVCR, vcrpy}

// A Result is what there is to say of an import once its events are out.
type Result struct {
	Header tape.Header
	// LeftOut lists the parts of the file that are not on the tape.
	LeftOut []string
	// Doubts are about those that may have held calls. The tape has them too.
	Doubts []event.Doubt
}

// A recording is a file on its way to a tape.
type recording struct {
	Result
	// exchanges are those that have been read, and wait to be scheduled.
	exchanges []exchange
	assembly
}

// An exchange is one call, as its recorder stored it.
type exchange struct {
	method, url    string
	request, reply message
	status         int          // 0 if no reply came
	end            event.Ending // empty if the recorder noted no failure
	start          time.Time
	duration       time.Duration
	// traced is set if it was made up from spans.
	traced *tracing
}

type message struct {
	header http.Header
	body   []byte
	// omitted means that there was a body, and the recorder left it out. Headless says so of the headers.
	omitted, headless bool
}

// lack notes something that replay needs and the file does not have.
func (r *recording) lack(what string) {
	if !slices.Contains(r.Header.Lacks, what) {
		r.Header.Lacks = append(r.Header.Lacks, what)
	}
}

// lose notes a part of the file that cannot be read, so that the rest must not pass for the whole.
func (r *recording) lose(what string) {
	r.LeftOut = append(r.LeftOut, what)
	r.Doubts = append(r.Doubts, event.Doubt{
		Code: event.CodePartUnread, Reason: "the import left out " + what,
		Remedy: "export it again, whole and in one format",
	})
}

// count gives a number with its noun.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Formats names the formats that Import reads.
func Formats() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	for _, f := range recordFormats {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Import gives observe the events of a tape that is made of a file, whose content alone decides its format.
// The redactor has been over each, but a later call may show that a value in an earlier one
// is a secret, so they belong in a [redact.Recorder]. An error of observe's ends the import.
func Import(path string, redactor *redact.Redactor, observe func(*event.Event) error) (*Result, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	r := newRecording(redactor, observe)
	if err := r.read(in); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &r.Result, nil
}

func (r *recording) read(in *os.File) error {
	f, err := openFile(in)
	if err != nil {
		return err
	}
	defer f.close()
	if f.broken != nil {
		r.lose(fmt.Sprintf("the end of the file, whose compressed data is cut short or damaged (%v)", f.broken))
	}
	x, read := indexFile(f), r.readRecords
	if head, _ := f.bytes(0, int64(len(httprrMagic))); len(x.spans)+len(x.exchanges) == 0 || string(head) == httprrMagic {
		read = r.readCassette
	}
	name, err := read(x)
	if err != nil {
		return err
	}
	if r.calls == 0 {
		return fmt.Errorf("this %s file holds no call to a model or a tool; record while the agent runs", name)
	}
	return r.finish()
}

func (r *recording) readCassette(x *index) (name string, err error) {
	unknown := errors.New("not a recording that mishap knows; it imports " + strings.Join(Formats(), ", "))
	if x.file.Size() > maxWhole {
		return "", fmt.Errorf("%w, and cassettes only up to %d MiB", unknown, maxWhole>>20)
	}
	s, err := r.open(x)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(formats, func(f format) bool { return f.matches(s) })
	if i < 0 && len(x.traces) > 0 {
		return "", errors.New("this Langfuse export lists traces without their observations; export the observations")
	} else if i < 0 {
		return "", unknown
	}
	if err := formats[i].read(s, r); err != nil {
		return "", err
	}
	r.Header.Untimed = true
	return formats[i].name, r.scheduleInTurn()
}

// readRecords takes the spans or the exchanges, as one call would be on the tape twice if a file had it as both.
func (r *recording) readRecords(x *index) (name string, err error) {
	if x.gaps > 0 {
		r.lose(fmt.Sprintf("%s of broken JSON, the first at line %d (%v)",
			count(x.gaps, "piece"), x.file.line(x.firstGap.at), x.firstGap.err))
	}
	if x.foreign > 0 {
		r.LeftOut = append(r.LeftOut, count(x.foreign, "JSON value")+" with no span or call")
	}
	taken, others, read := x.spans, x.exchanges, r.readTraces
	if sizeOf(others) > sizeOf(taken) {
		taken, others, read = others, taken, r.readExchanges
	}
	if name = formatNames(taken); len(others) > 0 {
		r.lose(fmt.Sprintf("%s among the %s ones", count(len(others), formatNames(others)+" record"), name))
	}
	return name, read(x)
}
