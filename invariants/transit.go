package invariants

import "time"

// How long a call can take from the agent's decision to the proxy.
const (
	virtualTransit = 3 * time.Millisecond
	realTransit    = 250 * time.Millisecond
)

// transit is the allowance for this run. Only the reference runtime on its
// in-memory store is known to have run in virtual time.
func (b *books) transit() time.Duration {
	if r := b.header.Reference; r != nil && (r.Store == "" || r.Store == "memory") {
		return virtualTransit
	}
	return realTransit
}

// onItsWay reports whether a call that has just arrived may have been sent
// before the given moment. Once a later call of the same task has gone there
// and back, the allowance for a slow machine no longer applies.
func (b *books) onItsWay(c *Call, moment time.Duration) bool {
	late := c.At - moment
	return c.visit.frozen || late <= virtualTransit || late <= b.transit() && c.visit.lastRound <= moment
}
