package proxy

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// A Log numbers, times and redacts a run's events, and hands each to its
// observers in order. Nothing can see an event that has not been redacted.
type Log struct {
	clock    *Clock
	redactor *redact.Redactor
	virtual  bool

	mu        sync.Mutex
	observers []func(*event.Event)
	count     int
	latest    time.Duration
	closed    bool
	// held are the reports of the current virtual instant. Goroutines that wake
	// together run in any order, so these are sorted before they are numbered.
	held []*event.Event
}

// Observe adds an observer. It is called with the log locked, so it must not append.
func (l *Log) Observe(observer func(*event.Event)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.observers = append(l.observers, observer)
}

// Append puts an event on the tape. After the close event it does nothing.
func (l *Log) Append(e event.Event) {
	l.redactor.Event(&e)
	l.append(&e)
}

// Redactor returns the one that every event passes through.
func (l *Log) Redactor() *redact.Redactor { return l.redactor }

// Count is the number of events so far.
func (l *Log) Count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count
}

// Read calls a function with the log locked, so that it can read what the observers write.
func (l *Log) Read(read func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	read()
}

// Abort ends a run whose clock can no longer be read, and leaves its tape cut.
func (l *Log) Abort(doubt *event.Doubt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.release()
	l.emit(&event.Event{Kind: event.KindDoubt, At: l.latest, Doubt: doubt})
	l.closed = true
}

// append takes an event that is free of secrets, and returns its number.
func (l *Log) append(e *event.Event) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return 0
	}
	e.At = l.clock.Now()
	hold := l.virtual && e.Kind == event.KindReport
	if len(l.held) > 0 && (!hold || l.held[0].At != e.At) {
		l.release()
	}
	if hold {
		l.held = append(l.held, e)
		return 0
	}
	l.emit(e)
	l.closed = e.Kind == event.KindClose
	return e.N
}

func (l *Log) release() {
	slices.SortStableFunc(l.held, func(a, b *event.Event) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Start, b.Start))
	})
	for _, e := range l.held {
		l.emit(e)
	}
	l.held = l.held[:0]
}

func (l *Log) emit(e *event.Event) {
	l.count++
	e.N = l.count
	l.latest = e.At
	for _, observe := range l.observers {
		observe(e)
	}
}
