package tape

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

const (
	maxLine = 512 << 20
	// maxInMemory bounds the bodies of a tape that is read whole, which deltas can make far larger than its file.
	maxInMemory = 2 << 30
)

var (
	errLongLine = fmt.Errorf("an event is larger than the limit of %d MiB", maxLine>>20)
	errTooLarge = fmt.Errorf("the calls take more than the limit of %d GiB in memory; "+
		"only mishap check reads a tape of any size", maxInMemory>>30)
)

// A Reader reads a tape event by event, in bounded memory.
type Reader struct {
	name   string
	in     *bufio.Reader
	file   *os.File
	header Header
	codec  lineCodec
	ahead  readAhead
	number int    // of the last line read
	long   []byte // gathers a line that outgrows the buffer
	err    error
}

// Open reads a tape's header. The caller closes the reader.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := newReader(file, path)
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	r.file = file
	return r, nil
}

// newReader reads a tape's header from in. Errors call the tape by name.
func newReader(in io.Reader, name string) (*Reader, error) {
	r := &Reader{name: name, in: bufio.NewReaderSize(in, 64<<10)}
	recorded, err := r.readHeader()
	if err != nil {
		return nil, err
	}
	r.codec.sequence.sparse = true
	if r.header.Recording, err = r.readEvents(recorded); err != nil {
		return nil, err
	}
	r.codec = lineCodec{}
	return r, nil
}

// ReadFile reads a whole tape.
func ReadFile(path string) (*Tape, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t := new(Tape)
	if err := t.Decode(file, path); err != nil {
		return nil, err
	}
	return t, nil
}

// Decode reads a whole tape that is not in a file. Errors call it by name.
func (t *Tape) Decode(in io.Reader, name string) error {
	r, err := newReader(in, name)
	if err != nil {
		return err
	}
	t.Header = r.header
	t.Events, err = r.readEvents(-1)
	return err
}

// Header returns the tape's header, with its recording.
func (r *Reader) Header() *Header { return &r.header }

// Close closes the file that [Open] opened.
func (r *Reader) Close() error { return r.file.Close() }

// All yields each event that [Reader.Next] has left, and then its error, unless that is io.EOF.
func (r *Reader) All() iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		for {
			if e, err := r.Next(); errors.Is(err, io.EOF) || !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// Next returns the next event, which the caller may keep but not change. It
// returns io.EOF after the last whole event, also where the tape was cut.
func (r *Reader) Next() (*event.Event, error) {
	if r.err != nil {
		return nil, r.err
	}
	var next parsedLine
	if next, r.err = r.nextLine(); r.err != nil {
		return nil, r.err
	}
	if next.err == nil {
		next.err = r.codec.decode(next.line)
	}
	if next.err != nil {
		r.err = fmt.Errorf("%s:%d: %w; the tape was edited or damaged, so restore it or make it again",
			r.name, next.number, next.err)
		return nil, r.err
	}
	return &next.line.Event, nil
}

// readEvents reads up to limit events, or all if that is negative.
func (r *Reader) readEvents(limit int) ([]event.Event, error) {
	var events []event.Event
	for size := int64(0); len(events) != limit; {
		e, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if e.Request != nil {
			size += int64(len(e.Request.Body))
		}
		if size > maxInMemory {
			return nil, fmt.Errorf("%s: %w", r.name, errTooLarge)
		}
		events = append(events, *e)
	}
	return events, nil
}

func (r *Reader) readHeader() (recorded int, err error) {
	if err := r.checkStart(); err != nil {
		return 0, err
	}
	text, err := r.readLine()
	if errors.Is(err, io.EOF) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	if version := gjson.GetBytes(text, "version"); version.Int() > formatVersion {
		return 0, r.errorf("the tape has format version %d, and this mishap reads up to %d; upgrade mishap",
			version.Int(), formatVersion)
	}
	var line headerLine
	if err = explainJSON(json.Unmarshal(text, &line, jsonOptions())); err == nil {
		err = line.Rules.Validate()
	}
	if err == nil && (line.Version < 1 || line.RecordedEvents < 0) {
		err = errors.New("its version or its count of recorded events is wrong")
	}
	if err != nil {
		return 0, r.errorf("in the header, %w; restore the tape or make it again", err)
	}
	r.header = line.Header
	if made := r.header.Reference; made != nil && line.Version == 1 {
		// Version 1 left these facts to be known from the reference runtime's name.
		r.header.EffectsObserved = true
		r.header.VirtualClock = made.Store == "" || made.Store == "memory"
	}
	return line.RecordedEvents, nil
}

// readLine returns the next line that is not blank, valid until the next call.
func (r *Reader) readLine() ([]byte, error) {
	for {
		r.number++
		line, err := r.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			r.long = append(r.long[:0], line...)
			for ; errors.Is(err, bufio.ErrBufferFull); r.long = append(r.long, line...) {
				if len(r.long) >= maxLine {
					return nil, r.errorf("%w", errLongLine)
				}
				line, err = r.in.ReadSlice('\n')
			}
			line = r.long
		}
		line = bytes.TrimSpace(line)
		switch {
		case errors.Is(err, io.EOF) && !jsontext.Value(line).IsValid(jsonOptions()):
			return nil, io.EOF // the end, or a write that was torn
		case err != nil && !errors.Is(err, io.EOF):
			return nil, r.errorf("%w", err)
		case len(line) > 0:
			return line, nil
		}
	}
}

func (r *Reader) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", r.name, max(r.number, 1), fmt.Errorf(format, args...))
}
