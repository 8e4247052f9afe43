package runner

import (
	"sync"

	"github.com/mishap-dev/mishap/proxy"
)

// A goroutineGroup is some of the runner's goroutines. Each holds the clock while it
// works, so that time does not skip past what it is about to do.
type goroutineGroup struct {
	clock *proxy.Clock
	group sync.WaitGroup
}

// Go starts one.
func (g *goroutineGroup) Go(work func()) {
	g.clock.Hold()
	g.group.Go(func() {
		defer g.clock.Release()
		work()
	})
}

// Wait returns once all have ended. Its caller must hold the clock.
func (g *goroutineGroup) Wait() {
	g.clock.Release()
	defer g.clock.Hold()
	g.group.Wait()
}
