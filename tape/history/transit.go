package history

import "time"

// How long a call can take from the agent's decision to the proxy, on each kind of clock.
const (
	VirtualTransit = 3 * time.Millisecond
	RealTransit    = 250 * time.Millisecond
	// loadedTransit is for a drill in real time. It keeps the machine busy, and no second run confirms its findings.
	loadedTransit = 3 * time.Second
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
	late, allowed := c.At-moment, h.Transit()
	if h.Header.Drill != nil && !h.Header.VirtualClock {
		allowed = loadedTransit
	}
	return c.Process.Frozen || late <= VirtualTransit || late <= allowed && c.work.lastRound <= moment
}
