package flight

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
	"github.com/mishap-dev/mishap/tape/tasks"
)

// retryEvery is how often a disk that has failed is tried again.
const retryEvery = 5 * time.Second

// An openTape is one that is being written. Only the newest takes new tasks.
type openTape struct {
	name    string
	file    *redact.Recorder // nil once it is closed
	numbers *tasks.Numbering
	// origin is the time of its first event, and opened is when it was made.
	origin, opened time.Duration
	// size is an estimate, as the file lags behind, and paidFor is the size that room has been made for.
	size, paidFor int64
	tasks         int // that have yet to settle
}

// A shelving says how much of a task is on which tape.
type shelving struct {
	tape    *openTape
	origin  time.Duration
	written int
	// outgrew counts the tapes that had to be closed under it.
	outgrew int
	// history is the size of its last model request, which the next mostly repeats.
	history int64
}

// A writer puts each task on one tape, and keeps the folder within its limits. It alone waits for the disk.
type writer struct {
	Options
	began   time.Time
	folder  *folder
	queue   *backlog
	figures *figures
	say     func(string, ...any)

	open   []*openTape // the oldest first
	broken []*brokenTask
	// err is why nothing is written until retry.
	err   error
	retry time.Time
}

func (w *writer) run() error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	w.check(w.resume())
	for {
		entries, broken, gap, closed := w.queue.take()
		w.broken = append(w.broken, broken...)
		if w.err != nil && (closed || !time.Now().Before(w.retry)) {
			w.tryAgain()
		}
		w.keepBroken()
		for i, e := range entries {
			w.enter(e)
			w.queue.done(e.size, 0)
			entries[i] = entry{}
		}
		if gap {
			w.closeAll(callsMissing())
		}
		if closed {
			w.closeAll(nil)
			return w.err
		}
		select {
		case <-w.queue.ready:
		case <-ticker.C:
			w.rotate()
			w.folder.report(w.figures, w.inFlux())
		}
	}
}

func callsMissing() *event.Doubt {
	return &event.Doubt{
		Code:   event.CodeRecordingInterrupted,
		Reason: "the disk fell behind, so the last tasks on this tape may lack their later calls",
		Remedy: "A task that went on for long enough is whole on a later tape. Give the recorder a faster disk.",
	}
}

// check stops the recording at an error, and reports whether it goes on.
func (w *writer) check(err error) bool {
	if err == nil || w.err != nil {
		return w.err == nil
	}
	w.err, w.retry = err, time.Now().Add(retryEvery)
	w.figures.diskErrors.Inc()
	w.figures.failing.Store(true)
	w.say("%v. Calls are carried and judged, but not taped; mishap keeps trying", err)
	for _, t := range w.open {
		_, _ = t.file.KeepPartial() // what it could write is finished once the disk works
		t.file = nil
	}
	w.open = nil
	return false
}

func (w *writer) tryAgain() {
	if err := w.resume(); err != nil {
		w.err, w.retry = err, time.Now().Add(retryEvery)
		return
	}
	w.err = nil
	w.figures.failing.Store(false)
	w.say("the disk works again")
}

// resume takes stock of the folder, and finishes the tapes that were cut.
func (w *writer) resume() error {
	cut, err := w.folder.survey()
	if err == nil {
		err = w.makeRoom()
	}
	for i := 0; err == nil && i < len(cut); i++ {
		err = w.salvage(cut[i])
	}
	if err == nil {
		err = w.folder.probe()
	}
	return err
}

func (w *writer) keepBroken() {
	for len(w.broken) > 0 && w.err == nil {
		if t := w.broken[0]; w.check(w.keep(t)) {
			w.queue.done(0, t.size)
			w.broken[0], w.broken = nil, w.broken[1:]
		}
	}
}

func (w *writer) keep(t *brokenTask) error {
	if err := w.makeRoom(); err != nil {
		return err
	}
	for i := range t.events {
		w.Redactor.Event(&t.events[i]) // a later call may have shown that a value in it is a secret
	}
	path, err := w.folder.keep(t, w.Header)
	switch {
	case errors.Is(err, errKeptAlready):
		return nil
	case errors.Is(err, errOverKeep):
		w.figures.unkept.Inc()
		path = err.Error()
	case err != nil:
		return err
	default:
		path = "mishap check " + path
	}
	v := t.violations[0]
	w.say("%s broke %s: %s\n  %s", v.Task, v.Invariant, w.Redactor.Text(v.Message), path)
	return nil
}

func (w *writer) enter(e entry) {
	if e.afterGap {
		w.closeAll(callsMissing())
	}
	s := &e.task.shelved
	isOpen := s.tape != nil && s.tape.file != nil
	switch {
	case e.events == nil && isOpen:
		s.tape.tasks--
	case e.events == nil:
	case isOpen || w.shelve(s, e.events):
		w.write(s, e.events)
	case e.events[len(e.events)-1].Request != nil:
		w.figures.missed.Inc()
	}
	if e.events == nil {
		s.tape = nil
	}
	w.rotate()
}

// shelve finds a tape for a task. If its earlier one had to be closed, the task starts over so that it is
// whole on one tape, but only once: a task that is larger than a tape would start over without end.
func (w *writer) shelve(s *shelving, events []*event.Event) bool {
	if s.tape != nil && s.tape.size > overgrowth*w.TapeSize {
		s.outgrew++
	}
	if s.outgrew <= 1 {
		s.written = 0
	}
	first := events[s.written].At
	if len(w.open) == 0 || w.isDue(w.open[len(w.open)-1]) {
		if len(w.open) == maxOpenTapes {
			w.close(w.open[0], nil)
		}
		if w.err != nil || !w.check(w.begin(first)) {
			return false
		}
	}
	s.tape = w.open[len(w.open)-1]
	s.origin, s.history = min(s.tape.origin, first), 0
	s.tape.tasks++
	return true
}

func (w *writer) isDue(t *openTape) bool {
	return t.size >= w.TapeSize || time.Since(w.began)-t.opened >= w.TapeAge
}

func (w *writer) begin(origin time.Duration) error {
	if err := errors.Join(w.folder.hold(), w.makeRoom()); err != nil {
		return err
	}
	name := w.folder.newName(w.began.Add(origin))
	file, err := redact.NewRecorder(w.folder.working(name), w.Header, w.Redactor)
	if err == nil {
		w.open = append(w.open, &openTape{
			name: name, file: file, numbers: tasks.NewNumbering(), origin: origin, opened: time.Since(w.began),
		})
	}
	return err
}

func (w *writer) write(s *shelving, events []*event.Event) {
	t := s.tape
	for _, e := range events[s.written:] {
		size := weight(e)
		if e.Request != nil && e.Request.Peer == event.Model {
			body := int64(len(e.Request.Body))
			if body >= s.history {
				size -= s.history
			}
			s.history = body
		}
		if t.size += size; t.size > t.paidFor && !w.check(w.pay(t)) {
			return
		}
		t.numbers.Take(e, s.origin, func(e event.Event) {
			w.Redactor.Event(&e) // it may have waited while a later call showed that a value in it is a secret
			t.file.Observe(&e)
		})
	}
	s.written = len(events)
}

// pay makes room for a tape to grow a little further.
func (w *writer) pay(t *openTape) error {
	const steps = 8
	info, err := os.Stat(w.folder.working(t.name))
	if err != nil {
		return err
	}
	t.size = max(t.size, info.Size())
	t.paidFor = t.size + w.TapeSize/steps
	return w.makeRoom()
}

// inFlux is the room that the open tapes may take.
func (w *writer) inFlux() (size int64) {
	for _, t := range w.open {
		size += t.paidFor
	}
	return size
}

func (w *writer) makeRoom() error {
	scrubbing := int64(0) // makes a copy
	for _, t := range w.open {
		scrubbing = max(scrubbing, t.paidFor)
	}
	return w.folder.makeRoom(w.inFlux() + scrubbing)
}

// rotate closes the tapes that take no new task and have none open, or can wait for those no longer.
func (w *writer) rotate() {
	for i := len(w.open) - 1; i >= 0 && w.err == nil; i-- {
		t := w.open[i]
		select {
		case <-t.file.Failed():
			w.close(t, nil)
		default:
			if t.tasks == 0 && w.isDue(t) || t.size > overgrowth*w.TapeSize {
				w.close(t, nil)
			}
		}
	}
}

func (w *writer) closeAll(doubt *event.Doubt) {
	for len(w.open) > 0 {
		w.close(w.open[0], doubt)
	}
}

// close finishes a tape. It gets the doubt if it has a task that is open.
func (w *writer) close(t *openTape, doubt *event.Doubt) {
	if doubt != nil && t.tasks > 0 {
		t.file.Observe(new(t.numbers.Next(event.Event{Kind: event.KindDoubt, Doubt: doubt})))
	}
	t.file.Observe(new(t.numbers.Next(event.Event{Kind: event.KindClose})))
	_, err := t.file.Finish()
	t.file, t.numbers = nil, nil
	w.open = slices.DeleteFunc(w.open, func(other *openTape) bool { return other == t })
	if err == nil {
		err = w.folder.file(t.name)
	}
	if err == nil {
		err = w.makeRoom()
	}
	if err != nil {
		w.check(fmt.Errorf("a tape could not be finished: %w", err))
	}
}
