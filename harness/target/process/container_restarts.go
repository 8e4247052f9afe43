package process

import (
	"context"
	"sync"
	"sync/atomic"
)

// containerRestarts keeps track of when containers are down on purpose. Runs that have containers go one at a time.
type containerRestarts struct {
	mu sync.Mutex
	// edges counts the beginnings and the ends, so it is odd during a restart.
	edges atomic.Int64
}

func (c *containerRestarts) do(ctx context.Context, restart func(context.Context) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.edges.Add(1)
	defer c.edges.Add(1)
	return restart(ctx)
}

// overlapped reports whether a restart has been under way since edges had that value.
func (c *containerRestarts) overlapped(edges int64) bool {
	return edges%2 == 1 || c.edges.Load() != edges
}

// await returns once no restart is under way.
func (c *containerRestarts) await() {
	_ = c.do(context.Background(), func(context.Context) error { return nil })
}
