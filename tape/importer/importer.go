// Package importer turns other tools' recordings into tapes. A reader knows
// one format and yields raw exchanges; everything after that is shared.
package importer

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// MaxSize is the size in bytes of the largest file that Import takes.
const MaxSize = 512 << 20

// A format is one kind of foreign file.
type format struct {
	name    string
	matches func(*source) bool
	read    func(*source, *recording) error
}

// The other cassettes come before vcrpy, whose layouts are the loosest.
var formats = []format{httprr, har, otlp, rubyVCR, goVCR, vcrpy}

// A recording is what a reader finds in a file.
type recording struct {
	exchanges []exchange
	// timed means that each exchange's start and duration are exact.
	timed bool
	lacks []string
}

// An exchange is one call, as its recorder stored it.
type exchange struct {
	method, url    string
	request, reply message
	status         int          // 0 if no reply came
	end            event.Ending // empty if the recorder noted no failure
	start          time.Time
	duration       time.Duration
	// conversation is set where the file itself tells conversations apart.
	conversation string
	// rebuilt means that the request was made up from a trace.
	rebuilt bool
}

type message struct {
	header http.Header
	body   []byte
	// omitted means that there was a body, and the recorder left it out.
	omitted bool
}

// lack notes something that replay needs and the file does not have.
func (r *recording) lack(what string) {
	if !slices.Contains(r.lacks, what) {
		r.lacks = append(r.lacks, what)
	}
}

// Formats names the formats that Import reads.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	slices.Sort(names)
	return names
}

// Import makes a redacted tape of a file's content, which alone decides its
// format. The tape has the redactor's rules. Errors call the file by name.
func Import(name string, data []byte, redactor *redact.Redactor) (*tape.Tape, error) {
	t, err := convert(data, redactor)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func convert(data []byte, redactor *redact.Redactor) (*tape.Tape, error) {
	s, err := open(data)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(formats, func(f format) bool { return f.matches(s) })
	if i < 0 {
		return nil, errors.New("not a recording that mishap knows; it imports " + strings.Join(Formats(), ", "))
	}
	var r recording
	if err := formats[i].read(s, &r); err != nil {
		return nil, err
	}
	if len(r.exchanges) == 0 {
		return nil, fmt.Errorf("this %s file holds no call to a model or a tool; record while the agent runs",
			formats[i].name)
	}
	return r.tape(redactor)
}
