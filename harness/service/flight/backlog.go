package flight

import (
	"sync"

	"github.com/docker/go-units"

	"github.com/mishap-dev/mishap/tape/event"
)

// maxBacklog bounds the memory of the events that wait for the disk, and again that of the broken tasks.
const maxBacklog = 32 * units.MB

// An entry is one thing for the writer to do.
type entry struct {
	task *task
	// events are all that the task has so far, so that any tape can take it from its start. A settled task has none.
	events []*event.Event
	size   int64
	// afterGap means that entries before this one were dropped.
	afterGap bool
}

// A backlog is what waits for the disk. To add to it never waits.
type backlog struct {
	limit   int64
	figures *figures
	say     func(string, ...any)
	ready   chan struct{}

	mu             sync.Mutex
	entries        []entry
	broken         []*brokenTask
	size, keptSize int64
	full, closed   bool
}

func newBacklog(limit int64, f *figures, say func(string, ...any)) *backlog {
	return &backlog{limit: limit, figures: f, say: say, ready: make(chan struct{}, 1)}
}

func (b *backlog) write(t *task) {
	last := t.events[len(t.events)-1]
	if !b.add(entry{task: t, events: t.events, size: weight(last)}) && last.Request != nil {
		b.figures.missed.Inc()
	}
}

func (b *backlog) release(t *task) { b.add(entry{task: t, size: weight(new(event.Event))}) }

func (b *backlog) add(e entry) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.full && b.size > 0:
		return false
	case b.size > b.limit:
		b.full = true
		b.figures.setStalled(true)
		b.figures.diskErrors.Inc()
		b.say("the disk is %s behind. Calls are carried and judged, but not taped", inWords(b.size))
		return false
	}
	e.afterGap, b.full = b.full, false
	b.entries, b.size = append(b.entries, e), b.size+e.size
	b.figures.backlog.Set(float64(b.size))
	b.wake()
	return true
}

func (b *backlog) keep(t *brokenTask) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.keptSize > b.limit {
		b.figures.unkept.Inc()
		return
	}
	b.broken, b.keptSize = append(b.broken, t), b.keptSize+t.size
	b.wake()
}

func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.wake()
}

func (b *backlog) wake() {
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// take hands over all that waits, which counts until it is done. Gap means that what came after it was dropped.
func (b *backlog) take() (entries []entry, broken []*brokenTask, gap, closed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	entries, broken, b.entries, b.broken = b.entries, b.broken, nil, nil
	return entries, broken, b.full, b.closed
}

func (b *backlog) done(size, keptSize int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.size, b.keptSize = b.size-size, b.keptSize-keptSize
	b.figures.backlog.Set(float64(b.size))
	if b.full && b.size == 0 && b.figures.setStalled(false) {
		b.say("the disk has caught up")
	}
}
