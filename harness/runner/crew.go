package runner

import (
	"sync"

	"github.com/mishap-dev/mishap/proxy"
)

// A crew is a group of the runner's goroutines. Each holds the clock while it
// works, so that time does not skip past what it is about to do.
type crew struct {
	clock *proxy.Clock
	group sync.WaitGroup
}

// Go starts one.
func (c *crew) Go(work func()) {
	c.clock.Hold()
	c.group.Go(func() {
		defer c.clock.Release()
		work()
	})
}

// Wait returns once all have ended. Its caller must hold the clock.
func (c *crew) Wait() {
	c.clock.Release()
	defer c.clock.Hold()
	c.group.Wait()
}
