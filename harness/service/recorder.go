package service

import (
	"errors"
	"fmt"
	"os"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Recorder writes a service's events to a tape. An earlier tape at that path
// is only replaced by a closed one that has a call. A nil Recorder does nothing.
type Recorder struct {
	path, partial string
	writer        *tape.Writer
	called        bool
	err           error
	failed        chan struct{}
}

// NewRecorder begins a tape.
func NewRecorder(path string, header *tape.Header) (_ *Recorder, err error) {
	r := &Recorder{path: path, partial: path, failed: make(chan struct{})}
	if _, err := os.Lstat(path); err == nil {
		r.partial = fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	}
	if r.writer, err = tape.Create(r.partial, header); err == nil {
		r.writer.Coalesce()
	}
	return r, err
}

// Observe appends an event.
func (r *Recorder) Observe(e *event.Event) {
	if r == nil || r.err != nil {
		return
	}
	r.called = r.called || e.Request != nil
	if r.err = r.writer.Append(e); r.err != nil {
		close(r.failed)
	}
}

// Failed is closed once the tape can no longer be written.
func (r *Recorder) Failed() <-chan struct{} {
	if r == nil {
		return nil
	}
	return r.failed
}

// Close finishes the tape.
func (r *Recorder) Close() error {
	if r == nil {
		return nil
	}
	if err := errors.Join(r.err, r.writer.Close()); err != nil || r.partial == r.path {
		return err
	}
	if !r.called {
		return os.Remove(r.partial)
	}
	return os.Rename(r.partial, r.path)
}
