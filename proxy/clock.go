package proxy

import (
	"context"
	"sync"
	"time"
)

// A Clock is the agent's clock. It follows the time package, so it is virtual
// inside a synctest bubble; for a process it can also skip ahead or run fast.
type Clock struct {
	mu       sync.Mutex
	origin   time.Time     // the date at zero
	since    time.Time     // when base was last set
	base     time.Duration // the reading at since
	rate     float64
	changed  chan struct{} // closed when the clock skips or changes rate
	sleepers map[*time.Duration]struct{}
}

// newClock starts a clock at zero.
func newClock() *Clock {
	now := time.Now()
	return &Clock{
		origin: now, since: now, rate: 1, changed: make(chan struct{}), sleepers: map[*time.Duration]struct{}{},
	}
}

// Now is the time since the run began.
func (c *Clock) Now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now()
}

func (c *Clock) now() time.Duration {
	if c.rate == 1 {
		return c.base + time.Since(c.since)
	}
	return c.base + time.Duration(float64(time.Since(c.since))*c.rate)
}

// Time is the date that the agent believes it to be.
func (c *Clock) Time() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.origin.Add(c.now())
}

// Pause stops the clock while no agent is running. The date goes on, as it
// does for a process that reads the machine's own clock.
func (c *Clock) Pause() (resume func()) {
	began := time.Now()
	c.SetRate(0)
	return func() { c.adjust(func() { c.origin, c.rate = c.origin.Add(time.Since(began)), 1 }) }
}

// Skip jumps ahead.
func (c *Clock) Skip(d time.Duration) { c.adjust(func() { c.base += d }) }

// SetRate makes the clock run so many times faster than real time. Zero stops it.
func (c *Clock) SetRate(rate float64) { c.adjust(func() { c.rate = rate }) }

func (c *Clock) adjust(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.base = c.now()
	c.since = time.Now()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

// Next is how far the clock can skip before a sleeper is due, if there is one.
func (c *Clock) Next() (d time.Duration, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	for due := range c.sleepers {
		if left := max(*due-now, 0); !ok || left < d {
			d, ok = left, true
		}
	}
	return d, ok
}

// Sleep waits on this clock, and reports false if the context ended first.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) bool {
	return c.sleepUntil(c.Now()+d, ctx.Done(), nil, nil)
}

func (c *Clock) sleepUntil(due time.Duration, stop1, stop2, stop3 <-chan struct{}) bool {
	c.mu.Lock()
	c.sleepers[&due] = struct{}{}
	defer func() {
		delete(c.sleepers, &due)
		c.mu.Unlock()
	}()
	for left := due - c.now(); left > 0; left = due - c.now() {
		var ring <-chan time.Time
		if c.rate > 0 {
			ring = time.After(max(time.Duration(float64(left)/c.rate), 1))
		}
		changed, stopped := c.changed, true
		c.mu.Unlock()
		select {
		case <-ring:
			stopped = false
		case <-changed:
			stopped = false
		case <-stop1:
		case <-stop2:
		case <-stop3:
		}
		c.mu.Lock()
		if stopped {
			return false
		}
	}
	return true
}
