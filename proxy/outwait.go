package proxy

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// headStart is how long a reply that was held back has, before the call that ended its wait goes on.
const headStart = 20 * time.Millisecond

// An outwait holds a call until the agent makes one that shows it has given up.
type outwait struct {
	givesUp func(next *event.Request) bool
	over    chan struct{}
}

func (h *host) Outwait(givesUp func(next *event.Request) bool) {
	wait := &outwait{givesUp, make(chan struct{})}
	h.call.outwait.Store(wait)
	h.call.park(forever, wait.over)
}

// yieldToOutwaited ends the waits that this call was the sign for. Their replies go first, so that runs repeat.
func (c *call) yieldToOutwaited() {
	ended := false
	c.link.mu.Lock()
	for _, other := range c.link.open {
		if wait := other.outwait.Load(); wait != nil && other.Task == c.Task && wait.givesUp(c.Request) {
			other.outwait.Store(nil)
			other.parkedUntil.Store(0) // or the clock could skip before it wakes
			close(wait.over)
			ended = true
		}
	}
	c.link.mu.Unlock()
	if ended {
		c.park(headStart, nil)
	}
}
