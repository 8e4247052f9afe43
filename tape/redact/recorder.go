package redact

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// queueLength is a few milliseconds of events at full load.
	queueLength = 256
	// scrubShare is how many times as long as a scrub took the recorder waits before the next.
	scrubShare = 10
)

// A Recorder writes real traffic to a tape as it happens, so that a killed
// recording is not lost. While an earlier file is at the tape's path, the new
// one grows beside it. Whenever a call shows that a value is a secret, what has
// been written is scrubbed of it. A nil Recorder does nothing.
type Recorder struct {
	// Header is written again at the end, and may be changed once the last event has been observed.
	Header tape.Header

	path, partial string
	redactor      *Redactor
	writer        *tape.Writer
	called        bool
	scrubbed      int64 // the redactor's version when the file was last clean
	err           error
	// Events are written on a goroutine of their own, so that calls do not queue up behind the disk.
	queue chan *event.Event
	ended chan struct{}
}

// NewRecorder begins a tape of events that the redactor has been over. The
// caller ends it with Finish, KeepPartial or Discard.
func NewRecorder(path string, header tape.Header, redactor *Redactor) (*Recorder, error) {
	partial, err := reserve(path)
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	r := &Recorder{
		Header: header, path: path, partial: partial, redactor: redactor, scrubbed: redactor.version(),
		queue: make(chan *event.Event, queueLength), ended: make(chan struct{}),
	}
	if r.writer, err = tape.Create(partial, &header); err != nil {
		return nil, errors.Join(err, os.Remove(partial))
	}
	r.writer.Coalesce()
	go r.write(header)
	return r, nil
}

func (r *Recorder) write(header tape.Header) {
	defer close(r.ended)
	var resting <-chan time.Time
	for r.err == nil {
		select {
		case e, open := <-r.queue:
			if !open {
				return
			}
			r.called = r.called || e.Request != nil
			r.err = r.writer.Append(e)
		case <-resting:
			resting = nil
		}
		// Where every call brings a new token, scrubbing must not take all the time.
		if r.err == nil && resting == nil && len(r.queue) == 0 && r.scrubbed != r.redactor.version() {
			began := time.Now()
			r.err = r.scrub(header)
			resting = time.After(scrubShare * time.Since(began))
		}
	}
}

func (r *Recorder) scrub(header tape.Header) error {
	version := r.redactor.version()
	header.Services = r.redactor.services(header.Services)
	if err := r.writer.Close(); err != nil {
		return err
	}
	scrubbed, err := tape.Rewrite(r.partial, &header, r.clean())
	if err == nil {
		r.writer, r.scrubbed = scrubbed, version
		r.writer.Coalesce()
	}
	return err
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

func (r *Recorder) stop() error {
	close(r.queue)
	<-r.ended
	if err := r.writer.Close(); r.err == nil {
		r.err = err
	}
	return r.err
}

// Finish puts the tape at its path. It stays beside a file that is not a tape.
// One without a call replaces nothing, and then there is no summary.
func (r *Recorder) Finish() (*Summary, error) {
	if r == nil {
		return nil, nil
	}
	if tape.CheckDestination(r.path) != nil {
		return r.end(r.partial)
	}
	return r.end(r.path)
}

// KeepPartial ends a recording that was cut short, and leaves an earlier tape as it is.
func (r *Recorder) KeepPartial() (*Summary, error) {
	if isStream(r.path) {
		return r.end(r.path)
	}
	return r.end(r.partial)
}

// Discard ends a recording that is not worth keeping.
func (r *Recorder) Discard() error {
	if r == nil {
		return nil
	}
	_ = r.stop() // whether it was written no longer matters
	return os.Remove(r.partial)
}

func (r *Recorder) end(path string) (*Summary, error) {
	err := r.stop()
	if err == nil && !r.called && r.partial != r.path && !isStream(r.path) {
		return nil, os.Remove(r.partial)
	}
	var summary *Summary
	if err == nil {
		summary, err = save(path, r.Header, r.clean(), r.redactor)
	}
	switch {
	case err == nil && path == r.partial:
		return summary, nil
	case err == nil:
		return summary, os.Remove(r.partial)
	case r.called && r.scrubbed == r.redactor.version():
		return nil, fmt.Errorf("%w; what could be written is in %s", err, r.partial)
	}
	return nil, errors.Join(err, os.Remove(r.partial)) // it may hold what has since proved a secret
}

// Save ends a recording that was made and redacted in memory, as [Recorder.Finish] does one on the disk.
func Save(path string, t *tape.Tape, redactor *Redactor) (*Summary, error) {
	if err := tape.CheckDestination(path); err != nil {
		return nil, err
	}
	return save(path, t.Header, t.All(), redactor)
}

func save(
	path string, header tape.Header, events iter.Seq2[*event.Event, error], redactor *Redactor,
) (*Summary, error) {
	census := newCensus()
	header.Services = redactor.services(header.Services)
	w, err := tape.Rewrite(path, &header, func(yield func(*event.Event, error) bool) {
		for e, err := range events {
			if err == nil {
				census.observe(e)
			}
			if !yield(e, err) {
				return
			}
		}
	})
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		return nil, err
	}
	return census.summary(path, redactor), nil
}

// clean reads what has been written and redacts it once more, because a later
// call may have shown that a value in an earlier one is a secret.
func (r *Recorder) clean() iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		reader, err := tape.Open(r.partial)
		if err != nil {
			yield(nil, err)
			return
		}
		defer reader.Close()
		for e, err := range reader.All() {
			if err == nil {
				e = new(*e) // the reader keeps its own
				r.redactor.Event(e)
			}
			if !yield(e, err) {
				return
			}
		}
	}
}
