package harness

import (
	"context"

	"github.com/mishap-dev/mishap/harness/hooks"
	"github.com/mishap-dev/mishap/tape/event"
)

// The causes with which an agent's context ends.
var (
	ErrKilled     = hooks.ErrKilled
	ErrTerminated = hooks.ErrTerminated
)

// State is [hooks.State]: the agent's disk.
func State[T any](ctx context.Context) *T { return hooks.State[T](ctx) }

// Point is [hooks.Point]: a place at which the agent can be crashed.
func Point(ctx context.Context, name string) { hooks.Point(ctx, name) }

// Write is [hooks.Write]: a write to the agent's own store.
func Write(ctx context.Context, site event.Site, name string, write func() error) error {
	return hooks.Write(ctx, site, name, write)
}

// Report is [hooks.Report]: something that cannot be seen from outside.
func Report(ctx context.Context, report event.Report) { hooks.Report(ctx, report) }
