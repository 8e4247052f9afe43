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
	unspent  time.Duration // the part of it that jumps have given for nothing
	rate     float64
	changed  chan struct{} // closed when the clock skips or changes rate
	sleepers map[*sleeper]struct{}
	holds    int
}

type sleeper struct {
	due time.Duration
	// spent, if set, wakes it sooner: once [Clock.Spent] has got there.
	spent time.Duration
	// rests means that it has given up its hold until it wakes, which it also does when early is closed.
	rests bool
	early <-chan struct{}
}

// newClock starts a clock at zero.
func newClock() *Clock {
	now := time.Now()
	return &Clock{
		origin: now, since: now, rate: 1, changed: make(chan struct{}), sleepers: map[*sleeper]struct{}{},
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

// Jump skips an agent's wait. Only the toll counts as spent, which bounds the jumps of an agent that ticks for ever.
func (c *Clock) Jump(d, toll time.Duration) {
	c.adjust(func() { c.base, c.unspent = c.base+d, c.unspent+max(d-toll, 0) })
}

// Spent is the time since the run began, without what was jumped over.
func (c *Clock) Spent() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now() - c.unspent
}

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

// Hold says that a goroutine of the harness's is at work, until it calls [Clock.Release] or [Clock.Rest].
func (c *Clock) Hold() { c.hold(1) }

// Release ends a hold.
func (c *Clock) Release() { c.hold(-1) }

func (c *Clock) hold(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds += n
}

// An Outlook is what the harness is doing at one moment, and means to do next.
type Outlook struct {
	// Next is how far the clock can skip before a sleeper is due, if Sleeps.
	Next   time.Duration
	Sleeps bool
	// Announced means that this sleeper will hold the clock when it wakes.
	Announced bool
	// Working counts the holds, and Resting the sleepers that have given one up.
	Working, Resting int
}

// Outlook tells how far the clock can skip.
func (c *Clock) Outlook() Outlook {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, o := c.now(), Outlook{Working: c.holds}
	for s := range c.sleepers {
		left := max(s.due-now, 0)
		select {
		case <-s.early:
			left = 0
		default:
		}
		if !o.Sleeps || left < o.Next {
			o.Next, o.Sleeps, o.Announced = left, true, s.rests
		}
		if s.rests {
			o.Resting++
		}
	}
	return o
}

// Sleep waits on this clock, and reports false if the context ended first.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) bool {
	return c.sleepUntil(c.Now()+d, ctx.Done(), nil, nil)
}

// Await is [Clock.Sleep] until [Clock.Now] is due or so much is [Clock.Spent], whichever comes first.
func (c *Clock) Await(ctx context.Context, due, spent time.Duration) bool {
	return c.sleep(&sleeper{due: due, spent: spent}, ctx.Done(), nil, nil)
}

// Rest is [Clock.Sleep] for a goroutine that holds the clock, which it gives up meanwhile.
// It also ends, and reports false, when early is closed.
func (c *Clock) Rest(ctx context.Context, d time.Duration, early <-chan struct{}) bool {
	return c.sleep(&sleeper{due: c.Now() + d, rests: true, early: early}, ctx.Done(), early, nil)
}

func (c *Clock) sleepUntil(due time.Duration, stop1, stop2, stop3 <-chan struct{}) bool {
	return c.sleep(&sleeper{due: due}, stop1, stop2, stop3)
}

// left is how long a sleeper has to go if the clock does not jump.
func (c *Clock) left(s *sleeper) time.Duration {
	if s.spent == 0 {
		return s.due - c.now()
	}
	return min(s.due, s.spent+c.unspent) - c.now()
}

func (c *Clock) sleep(s *sleeper, stop1, stop2, stop3 <-chan struct{}) bool {
	given := 0
	if s.rests {
		given = 1
	}
	c.mu.Lock()
	c.sleepers[s] = struct{}{}
	c.holds -= given
	defer func() {
		delete(c.sleepers, s)
		c.holds += given
		c.mu.Unlock()
	}()
	for left := c.left(s); left > 0; left = c.left(s) {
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
