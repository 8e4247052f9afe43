package importer

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// containers are the members under which exports list their records. The walk
// goes into them, so that a file which is one document is never in memory at once.
var containers = map[string]bool{
	"resourceSpans": true, "resource_spans": true, "batches": true, "scopeSpans": true, "scope_spans": true,
	"instrumentationLibrarySpans": true, "spans": true,
	"resourceLogs": true, "resource_logs": true, "scopeLogs": true, "scope_logs": true,
	"logRecords": true, "log_records": true,
	"data": true, "result": true, "trace": true, "traces": true, "observations": true, "runs": true, "child_runs": true,
	"post": true, "patch": true, "log": true, "entries": true,
}

// An object is one that the walk has come to the end of.
type object struct {
	// members leaves out the containers.
	members attributes
	// under is the member that holds it, or its list.
	under      string
	begin, end int64
	// cut means that the JSON broke inside it.
	cut bool
}

// A gap is a stretch of the file that is not JSON.
type gap struct {
	at  int64
	err error
}

// A walker passes once over JSON, JSON Lines, or lines of which only some are JSON.
type walker struct {
	file *file
	// visit is given each object after those inside it, and reports whether it or they are of use.
	visit func(*object) bool

	gaps     int
	firstGap gap
	// unused counts the values outside any other in which nothing was of use.
	unused int

	decoder *jsontext.Decoder
	base    int64 // where the decoder began
	// anywhere is how many levels deep it also goes into members that are no containers.
	anywhere int
}

var errLargeValue = fmt.Errorf("a value is over the limit of %d MiB", maxWhole>>20)

func (w *walker) offset() int64 { return w.base + w.decoder.InputOffset() }

func (w *walker) seek(offset int64) {
	text, read := w.file.from(offset), int64(0)
	bounded := readerFunc(func(into []byte) (int, error) {
		if read-w.decoder.InputOffset() > maxWhole {
			return 0, errLargeValue
		}
		n, err := text.Read(into)
		read += int64(n)
		return n, err
	})
	w.base, w.decoder = offset, jsontext.NewDecoder(bufio.NewReaderSize(bounded, 1<<14), leniently...)
}

// walk reads the whole file. Where the JSON breaks, it goes on with the next line that begins an object or a list.
func (w *walker) walk() {
	var reached int64 // by the last value that broke
	w.seek(0)
	for {
		begin := w.offset()
		err := w.top(begin)
		if errors.Is(err, io.EOF) {
			return
		} else if err == nil {
			continue
		}
		at := w.offset()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			at, err = w.base+syntax.ByteOffset, syntax.Err
		}
		// A line that was cut may have swallowed the next, so that is read again, but nothing a third time.
		if begin < reached {
			begin = max(begin, at-1)
		}
		next, isText := w.nextObject(begin)
		if isText && (at != reached || w.gaps == 0) { // or else it is the last one again
			w.gaps++
		}
		if isText && w.gaps == 1 {
			w.firstGap = gap{min(at, next-1), err}
		}
		reached = max(reached, at)
		if next == w.file.Size() {
			return
		}
		w.seek(next)
	}
}

// top reads a value that is inside no other. If it is of no use, a backend may have wrapped an export in it.
func (w *walker) top(begin int64) error {
	const wrappers, smallest = 3, 64
	kind := w.decoder.PeekKind()
	used, err := w.value("", 0)
	if end := w.offset(); err == nil && !used && (kind == '{' || kind == '[') && end-begin > smallest {
		again := walker{file: w.file, visit: w.visit, anywhere: wrappers}
		again.seek(begin)
		used, err = again.value("", 0)
	}
	if err == nil && !used {
		w.unused++
	}
	return err
}

// nextObject finds the first line that begins an object or a list, past the text at an
// offset. IsText is false if only the commas and brackets of a list lie before it.
func (w *walker) nextObject(offset int64) (next int64, isText bool) {
	reader, begun, last := bufio.NewReader(w.file.from(offset)), false, byte(0)
	for ; ; offset++ {
		c, err := reader.ReadByte()
		if err != nil {
			return w.file.Size(), isText
		} else if (c == '{' || c == '[') && last == '\n' && begun {
			return offset, isText
		}
		if last = c; c > ' ' || c == 0 {
			begun, isText = true, isText || c != ',' && c != ']'
		}
	}
}

func (w *walker) value(under string, depth int) (used bool, err error) {
	switch w.decoder.PeekKind() {
	case '{':
		return w.object(under, depth)
	case '[':
		_, err = w.decoder.ReadToken()
		for err == nil && w.decoder.PeekKind() != ']' {
			var itemUsed bool
			itemUsed, err = w.value(under, depth)
			used = used || itemUsed
		}
	}
	if err == nil {
		_, err = w.decoder.ReadToken()
	}
	return used, err
}

func (w *walker) object(under string, depth int) (used bool, err error) {
	_, err = w.decoder.ReadToken()
	o := &object{members: attributes{}, under: under, begin: w.offset() - 1}
	for err == nil && w.decoder.PeekKind() != '}' {
		var token jsontext.Token
		if token, err = w.decoder.ReadToken(); err != nil {
			break
		}
		if name := token.String(); containers[name] || depth < w.anywhere && !isCassetteMember(name) {
			var memberUsed bool
			memberUsed, err = w.value(name, depth+1)
			used = used || memberUsed
		} else if isCassetteMember(name) && under == "" {
			err = w.decoder.SkipValue()
		} else {
			var raw jsontext.Value
			raw, err = w.decoder.ReadValue()
			o.members[name] = gjson.Parse(string(raw))
		}
	}
	if err == nil {
		_, err = w.decoder.ReadToken()
	}
	o.end, o.cut = w.offset(), err != nil
	return w.visit(o) || used, err
}

// isCassetteMember knows where a cassette has its calls, which may have recorded an export.
func isCassetteMember(name string) bool {
	return name == "interactions" || name == "http_interactions" || name == "request" || name == "requests"
}
