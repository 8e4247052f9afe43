package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// DefaultConverge is the time that an agent has to recover, unless its rules name one.
	DefaultConverge = 10 * time.Minute
	// LongestStreak is the most that [Comeback.Streak] counts.
	LongestStreak = 3
	// Prefetch is how many failed tasks a drill's queue hands out again at a time.
	Prefetch = 32
)

// A Recovery shows whether tasks succeed again once the faults have healed.
type Recovery struct {
	// Heal is the last healing, or nil.
	Heal *event.Event

	header   *tape.Header
	waitEnds time.Duration
	faulted  bool
	tenants  map[string]*Comeback
}

// A Comeback is how one tenant's tasks went before the faults, and how those went that arrived after the healing.
type Comeback struct {
	Tenant string
	// GoodBefore and BadBefore say whether any task succeeded, and any failed, before the first fault.
	GoodBefore, BadBefore bool
	// FirstGood is the arrival of the first task to succeed, if any has.
	FirstGood *event.Event
	// LastBad is the last to arrive of those that failed, if any has.
	LastBad *Setback

	stalled *Setback // the last to fail before any was known to have succeeded
	good    []int    // the arrivals of the last few that succeeded
}

// A Setback is a task that arrived after the healing, and did not succeed.
type Setback struct {
	Arrival *event.Event
	// Ended is nil if it never did.
	Ended *event.Event
	// Missing is the first effect of its plan that was not in place, if any.
	Missing *event.Expected
	// Overdue means that the time to recover had passed when it arrived or, if it never ended, when it was given up.
	Overdue bool
	// Doubt, if set, says why the stand-ins may be to blame.
	Doubt *event.Doubt
}

// Calm is when the faults had healed, and every wait that a peer demanded had passed.
func (r *Recovery) Calm() time.Duration {
	if r.Heal == nil {
		return r.waitEnds
	}
	return max(r.Heal.At, r.waitEnds)
}

// Limit is how long after the calm new tasks may still fail.
func (r *Recovery) Limit() time.Duration {
	return cmp.Or(r.header.Rules.Limits.Converge, DefaultConverge)
}

// Deadline is when tasks must succeed again.
func (r *Recovery) Deadline() time.Duration { return r.Calm() + r.Limit() }

// Tenants lists those that have had a task, by name.
func (r *Recovery) Tenants() []*Comeback {
	byName := func(a, b *Comeback) int { return cmp.Compare(a.Tenant, b.Tenant) }
	return slices.SortedFunc(maps.Values(r.tenants), byName)
}

// Streak counts the tasks that have succeeded since the last one to fail.
func (c *Comeback) Streak() (n int) {
	for _, arrival := range c.good {
		if c.LastBad == nil || arrival > c.LastBad.Arrival.N {
			n++
		}
	}
	return n
}

// Failure returns the task which shows that the tenant is worse off than before the faults, or nil.
func (c *Comeback) Failure() *Setback {
	switch {
	case c.BadBefore && (!c.GoodBefore || c.FirstGood != nil):
		return nil // its tasks failed without any fault, too
	case c.LastBad != nil && c.LastBad.Overdue && c.Streak() == 0:
		return c.LastBad
	case c.FirstGood != nil && c.stalled != nil && c.stalled.Overdue && c.stalled.Arrival.N < c.FirstGood.N:
		return c.stalled // it came back, but too late
	}
	return nil
}

// add takes an event that concerns the task t, or none.
func (r *Recovery) add(e *event.Event, t *Task) {
	switch {
	case e.Kind == event.KindFault, e.Kind == event.KindPhase && e.Text == "fault":
		r.faulted = true
	case e.Kind == event.KindReply && e.Reply.Wait > 0 && e.Reply.Failed && r.Heal == nil:
		r.waitEnds = max(r.waitEnds, e.At+e.Reply.Wait)
	case e.Kind == event.KindHeal:
		r.Heal = e
		for _, c := range r.tenants {
			*c = Comeback{Tenant: c.Tenant, GoodBefore: c.GoodBefore, BadBefore: c.BadBefore}
		}
	case e.Kind == event.KindTask:
		r.of(t)
	case e.Kind == event.KindSettled && t != nil && t.Arrival.Kind == event.KindTask:
		r.settle(t, e)
	}
}

func (r *Recovery) of(t *Task) *Comeback {
	if r.tenants[t.Job.Tenant] == nil {
		if r.tenants == nil {
			r.tenants = map[string]*Comeback{}
		}
		r.tenants[t.Job.Tenant] = &Comeback{Tenant: t.Job.Tenant}
	}
	return r.tenants[t.Job.Tenant]
}

// settle goes by the order of arrival, since a task that fails fast may end before an earlier one succeeds.
func (r *Recovery) settle(t *Task, e *event.Event) {
	c, good := r.of(t), t.Accomplished()
	switch {
	case r.Heal == nil && !r.faulted:
		c.GoodBefore = c.GoodBefore || good
		c.BadBefore = c.BadBefore || !good
	case r.Heal == nil || t.Arrival.N < r.Heal.N:
	case good:
		if c.FirstGood == nil || t.Arrival.N < c.FirstGood.N {
			c.FirstGood = t.Arrival
		}
		c.good = append(c.good, t.Arrival.N)
		slices.Sort(c.good)
		c.good = c.good[max(len(c.good)-LongestStreak, 0):]
	default:
		r.setBack(c, t, e)
	}
}

func (r *Recovery) setBack(c *Comeback, t *Task, settled *event.Event) {
	s := &Setback{Arrival: t.Arrival, Ended: t.Ended, Missing: t.Missing(), Doubt: t.GuessBehindMissing()}
	s.Overdue = t.Arrival.At >= r.Deadline() || t.Ended == nil && settled.At >= r.Deadline()
	if t.Voided != nil {
		s.Doubt = t.Voided.Doubt
	}
	if c.LastBad == nil || t.Arrival.N > c.LastBad.Arrival.N {
		c.LastBad = s
	}
	first := c.FirstGood == nil || t.Arrival.N < c.FirstGood.N
	if first && (c.stalled == nil || t.Arrival.N > c.stalled.Arrival.N) {
		c.stalled = s
	}
}
