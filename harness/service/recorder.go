package service

import (
	"fmt"
	"os"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// queueLength is a few milliseconds of events at full load.
const queueLength = 256

// A Recorder writes a service's events to a tape. An earlier tape at that path
// is only replaced by a closed one that has a call. A nil Recorder does nothing.
type Recorder struct {
	path, partial string
	writer        *tape.Writer
	called        bool
	// Events are written on a goroutine of their own, so that calls do not queue up behind the disk.
	queue chan *event.Event
	ended chan struct{}
}

// NewRecorder begins a tape.
func NewRecorder(path string, header *tape.Header) (_ *Recorder, err error) {
	r := &Recorder{path: path, partial: path, queue: make(chan *event.Event, queueLength), ended: make(chan struct{})}
	if _, err := os.Lstat(path); err == nil {
		r.partial = fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	}
	if r.writer, err = tape.Create(r.partial, header); err == nil {
		r.writer.Coalesce()
		go r.write()
	}
	return r, err
}

func (r *Recorder) write() {
	defer close(r.ended)
	for e := range r.queue {
		r.called = r.called || e.Request != nil
		if r.writer.Append(e) != nil {
			return // Close returns the error
		}
	}
}

// Observe appends an event.
func (r *Recorder) Observe(e *event.Event) {
	if r != nil {
		select {
		case r.queue <- e:
		case <-r.ended:
		}
	}
}

// Failed is closed once the tape can no longer be written.
func (r *Recorder) Failed() <-chan struct{} {
	if r == nil {
		return nil
	}
	return r.ended
}

// Close finishes the tape, after the last event has been observed.
func (r *Recorder) Close() error {
	if r == nil {
		return nil
	}
	close(r.queue)
	<-r.ended
	if err := r.writer.Close(); err != nil || r.partial == r.path {
		return err
	}
	if !r.called {
		return os.Remove(r.partial)
	}
	return os.Rename(r.partial, r.path)
}
