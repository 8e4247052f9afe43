package runner

import (
	"context"
	"time"
)

const (
	// DefaultWall is how much time that was not skipped the runner gives each start of the agent.
	DefaultWall = 120 * time.Second
	// NoWall lets a start take as long as it likes.
	NoWall = 365 * 24 * time.Hour
	// horizon is how far skipped time goes on past the wall, to tell a long timeout from a hang.
	// It is a little over two hours, so that a timeout of just that is seen to end.
	horizon = 125 * time.Minute
)

// wallFor gives the wall of a run in which the user has set this one, or none.
func wallFor(c *Case, set time.Duration) time.Duration {
	switch {
	case set != 0:
		return set
	case c.Header.VirtualClock: // all of its waiting is skipped
		return horizon
	}
	return DefaultWall
}

// Wall is how long to wait for each start of the agent, or for each answer of a service.
func (r *Run) Wall() time.Duration { return r.wall }

// WatchWall calls expire at the end of the agent's time, which begins now, unless the context ends first.
// Skipped time counts only towards the horizon. Excused says by how much both have been put off so far.
func (r *Run) WatchWall(ctx context.Context, wall time.Duration, excused func() time.Duration, expire func()) {
	clock := r.Proxy.Clock
	due, spent := clock.Now()+max(wall, horizon), clock.Spent()+wall
	go func() {
		for grace := excused(); clock.Await(ctx, due+grace, spent+grace) && ctx.Err() == nil; {
			more := excused()
			if more == grace {
				expire()
				return
			}
			grace = more
		}
	}()
}
