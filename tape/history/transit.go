package history

import "time"

// How long a call can take from the agent's decision to the proxy, on each kind of clock.
const (
	VirtualTransit = 3 * time.Millisecond
	RealTransit    = 250 * time.Millisecond
)

// Transit is the allowance for this run's clock.
func (h *History) Transit() time.Duration {
	if h.Header.VirtualClock {
		return VirtualTransit
	}
	return RealTransit
}

// InTransit reports whether a call that has just arrived may have been sent
// before the given moment. Once a later call of the same task has gone there
// and back, the allowance for a slow machine no longer applies.
func (h *History) InTransit(c *Call, moment time.Duration) bool {
	late := c.At - moment
	return c.Process.Frozen || late <= VirtualTransit || late <= h.Transit() && c.work.lastRound <= moment
}
