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

// yieldToOutwaited ends the waits that this call was the sign for. So that runs repeat, their replies
// go first, then this call's, and then that of any call which the agent makes on getting them.
func (c *call) yieldToOutwaited() {
	ended, behind := false, false
	c.link.mu.Lock()
	for _, other := range c.link.open {
		behind = behind || other.Task == c.Task && other.yielding.Load()
		if wait := other.outwait.Load(); wait != nil && other.Task == c.Task && wait.givesUp(c.Request) {
			other.outwait.Store(nil)
			other.parkedUntil.Store(0) // or the clock could skip before it wakes
			close(wait.over)
			ended = true
		}
	}
	c.yielding.Store(ended)
	c.link.mu.Unlock()
	switch {
	case ended:
		c.park(headStart, nil)
		c.yielding.Store(false)
	case behind:
		c.park(2*headStart, nil)
	}
}
