package importer

import (
	"cmp"
	"container/heap"
	"math"
	"net/http"
	"time"
)

const (
	// longestPause is the longest gap in a cassette that is taken for a pause.
	// A longer one means that it was recorded in several sittings.
	longestPause = time.Hour
	// maxPending is how many bytes of calls may wait for their turn.
	maxPending = 96 << 20
	// callWeight is about how many bytes a call takes beside its bodies.
	callWeight = 2 << 10
	forever    = time.Duration(math.MaxInt64)
)

// A moment is a call's request or its reply.
type moment struct {
	at    time.Duration
	call  *call
	reply bool
	// order puts an earlier call's reply before a later call's request, at one instant.
	order int
}

// A timeline is a heap of the moments that have been read, and are not on the tape yet.
type timeline struct {
	moments []moment
	weight  int
	// origin is the tape's time 0, where the file has exact times.
	origin time.Time
	// previous is the last call of a file that has none.
	previous *call
}

func (t *timeline) Len() int      { return len(t.moments) }
func (t *timeline) Swap(i, j int) { t.moments[i], t.moments[j] = t.moments[j], t.moments[i] }
func (t *timeline) Push(m any)    { t.moments = append(t.moments, m.(moment)) }

func (t *timeline) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(t.moments[i].at, t.moments[j].at), t.moments[i].order-t.moments[j].order) < 0
}

func (t *timeline) Pop() any {
	last := len(t.moments) - 1
	m := t.moments[last]
	t.moments[last], t.moments = moment{}, t.moments[:last]
	return m
}

// scheduleFrom takes in the exchanges that have been read, whose times are exact. No later one begins before from.
func (r *recording) scheduleFrom(from time.Time) error {
	if r.calls == 0 {
		r.timeline.origin = from
	}
	if err := r.advance(from.Sub(r.timeline.origin)); err != nil {
		return err
	}
	return r.schedule(func(c *call) time.Duration { return c.from.start.Sub(r.timeline.origin) })
}

// scheduleInTurn takes in the exchanges that have been read, of which each follows the one before.
func (r *recording) scheduleInTurn() error {
	if err := r.advance(forever); err != nil {
		return err
	}
	return r.schedule(func(c *call) time.Duration {
		x, previous := c.from, r.timeline.previous
		if x.start.IsZero() {
			x.start, _ = http.ParseTime(x.reply.header.Get("Date")) // zero if there is none
		}
		if r.timeline.previous = c; previous == nil {
			return 0
		}
		if gap := x.start.Sub(previous.from.start); gap > previous.from.duration && gap <= longestPause {
			return previous.at + gap
		}
		return previous.at + previous.from.duration
	})
}

func (r *recording) schedule(when func(*call) time.Duration) error {
	calls, err := r.takeCalls()
	for _, c := range calls {
		c.at = max(when(c), 0)
		r.calls++
		r.timeline.weight += c.weight
		heap.Push(&r.timeline, moment{c.at, c, false, 2 * r.calls})
		heap.Push(&r.timeline, moment{max(c.at, c.at+c.from.duration), c, true, 2*r.calls + 1})
	}
	return err
}

// advance puts the moments before a time on the tape, and later ones too while too many wait.
func (r *recording) advance(until time.Duration) error {
	var due []moment
	for t := &r.timeline; t.Len() > 0 && (until == forever || t.moments[0].at < until || t.weight > maxPending); {
		m := heap.Pop(t).(moment)
		if due = append(due, m); m.reply {
			t.weight -= m.call.weight
		}
	}
	return r.tape(due)
}
