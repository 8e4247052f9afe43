// Package hooks lets production code mark crash points, writes to its store and
// reports. Under mishap they are where faults strike; anywhere else each does
// only its plain job. It links nothing else of mishap but its event types.
package hooks

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"github.com/mishap-dev/mishap/tape/event"
)

// The causes with which mishap ends an agent's context.
var (
	// ErrKilled is for a kill: by a fault, at the wall, or on Ctrl-C.
	ErrKilled = errors.New("killed by mishap")
	// ErrTerminated is for a SIGTERM.
	ErrTerminated = errors.New("terminated by mishap")
)

// A Host is what the hooks call. mishap puts one in the context that it gives the agent.
type Host interface {
	// Pass returns an error if a fault fails the write, and does not return if one crashes the agent.
	Pass(event.Point) error
	Report(event.Report)
	// Values holds those of [State], by type.
	Values() *sync.Map
}

type hostKey struct{}

// WithHost returns a context whose hooks call the host.
func WithHost(ctx context.Context, host Host) context.Context {
	return context.WithValue(ctx, hostKey{}, host)
}

func hostOf(ctx context.Context) Host {
	if host, ok := ctx.Value(hostKey{}).(Host); ok {
		return host
	}
	return production{}
}

// production is the host outside mishap.
type production struct{}

var processValues sync.Map

func (production) Pass(event.Point) error { return nil }
func (production) Report(event.Report)    {}
func (production) Values() *sync.Map      { return &processValues }

// State returns the run's one value of type T: zero at first, the same after a
// restart, and fresh in the next run. It stands for the agent's disk. Outside
// mishap there is one value of the type for the whole process.
func State[T any](ctx context.Context) *T {
	value, _ := hostOf(ctx).Values().LoadOrStore(reflect.TypeFor[T](), new(T))
	return value.(*T)
}

// Point names a place at which the agent can be crashed. If it is, Point does not return.
func Point(ctx context.Context, name string) {
	_ = hostOf(ctx).Pass(event.Point{Site: event.Named, Name: name}) // no fault fails a named point
}

// Write puts a crash point on each side of a write to the agent's own store.
// A fault can also fail the write, or report a write that happened as failed.
func Write(ctx context.Context, site event.Site, name string, write func() error) error {
	host := hostOf(ctx)
	if err := host.Pass(event.Point{Site: site, Name: name}); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return host.Pass(event.Point{Site: site, Name: name, After: true})
}

// Report tells the invariants of something that cannot be seen from outside.
func Report(ctx context.Context, report event.Report) { hostOf(ctx).Report(report) }
