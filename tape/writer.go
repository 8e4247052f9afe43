package tape

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

const (
	bufferSize = 256 << 10
	// A coalescing writer makes so many writes at once in each period, and one more at its end.
	promptWrites   = 6
	coalescePeriod = 5 * time.Millisecond
)

// A Writer appends events to a tape. It is safe for concurrent use. After an
// error it writes no more, so that the tape stays whole up to that event.
type Writer struct {
	mu       sync.Mutex
	out      io.Writer
	file     *os.File // to be closed
	name     string
	codec    lineCodec
	pending  []byte
	buffered bool
	// coalescing is set by Coalesce, and appended counts the events of its period.
	coalescing bool
	appended   int
	err        error
}

// newWriter begins a tape on out, which it never closes.
func newWriter(out io.Writer, header *Header) (*Writer, error) {
	w := &Writer{out: out, name: "the tape"}
	if err := w.begin(header); err != nil {
		return nil, err
	}
	return w, nil
}

// Create begins a tape that only its owner can read, and makes the folders
// above it. An earlier file at path is replaced once the header is written.
func Create(path string, header *Header) (*Writer, error) {
	return create(path, header, func(*Writer) error { return nil })
}

// WriteFile writes a whole tape, and replaces an earlier file only if that succeeds.
func WriteFile(path string, t *Tape) error {
	w, err := Rewrite(path, &t.Header, t.All())
	if err != nil {
		return err
	}
	return w.Close()
}

// Rewrite is [Create] for a tape that begins with these events. An earlier file is replaced once they are written.
func Rewrite(path string, header *Header, events iter.Seq2[*event.Event, error]) (*Writer, error) {
	return create(path, header, func(w *Writer) error {
		w.Buffer()
		for e, err := range events {
			if err != nil {
				return err
			}
			if err := w.Append(e); err != nil {
				return err
			}
		}
		w.buffered = false
		return w.flush()
	})
}

// create gives the file its name only after fill has succeeded.
func create(path string, header *Header, fill func(*Writer) error) (*Writer, error) {
	w := &Writer{name: path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	info, err := os.Stat(path)
	inPlace := err == nil && !info.Mode().IsRegular() // a pipe or a device must not be replaced
	if inPlace {
		w.file, err = os.OpenFile(path, os.O_WRONLY, 0)
	} else if err = os.MkdirAll(filepath.Dir(path), 0o750); err == nil {
		w.file, err = os.CreateTemp(filepath.Dir(path), ".tape-*")
	}
	if err != nil {
		return nil, w.fail(err)
	}
	w.out = w.file
	if err = w.begin(header); err == nil {
		err = fill(w)
	}
	if err == nil && !inPlace {
		err = w.fail(os.Rename(w.file.Name(), path))
	}
	if err == nil {
		return w, nil
	}
	_ = w.file.Close() // err is the cause
	if !inPlace {
		err = errors.Join(err, os.Remove(w.file.Name()))
	}
	return nil, err
}

func (w *Writer) begin(header *Header) error {
	if err := header.Rules.Validate(); err != nil {
		return w.fail(err)
	}
	recording := lineCodec{sequence: sequence{sparse: true}}
	line, err := recording.appendOpen(nil, &headerLine{formatName, formatVersion, *header, len(header.Recording)})
	w.pending = append(line, "}\n"...)
	for i := 0; err == nil && i < len(header.Recording); i++ {
		w.pending, err = recording.encode(w.pending, &header.Recording[i])
	}
	if err != nil {
		return w.fail(err)
	}
	return w.flush()
}

// Buffer makes the writer gather events into large writes, for runs in virtual
// time. Those since the last write are lost if the process dies before Close.
func (w *Writer) Buffer() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffered = true
}

// Coalesce makes the writer gather the events that come in a rush, for a few
// milliseconds at most. An error in writing them is returned by the next call.
func (w *Writer) Coalesce() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.coalescing = true
}

// rushed counts an event, and reports whether it can wait for the end of the period.
func (w *Writer) rushed() bool {
	if w.appended++; w.appended == 1 {
		time.AfterFunc(coalescePeriod, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.appended = 0
			_ = w.flush() // w.err keeps it
		})
	}
	return w.appended > promptWrites
}

// Append writes the next event, in one write. The writer may keep the
// request's body, which must not change afterwards.
func (w *Writer) Append(e *event.Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	lines, err := w.codec.encode(w.pending, e)
	if err != nil {
		_ = w.flush() // keeps the good events before this one; fail reports the first error
		return w.fail(err)
	}
	if w.pending = lines; (w.buffered || w.coalescing && w.rushed()) && len(lines) < bufferSize {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	if w.err != nil || len(w.pending) == 0 {
		return w.err
	}
	_, err := w.out.Write(w.pending)
	if w.pending = w.pending[:0]; cap(w.pending) > 16*bufferSize {
		w.pending = nil
	}
	return w.fail(err)
}

// fail keeps the first error, and returns it.
func (w *Writer) fail(err error) error {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("writing %s: %w", w.name, err)
	}
	return w.err
}

// Close writes what is buffered, and returns the writer's first error, if any.
// It does not add the close event.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.flush()
	if w.file != nil {
		err, w.file = w.fail(w.file.Close()), nil
	}
	return err
}
