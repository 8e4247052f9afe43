package harness

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pingcap/failpoint"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// A scope is what an [Agent]'s context carries. Without one, as in production,
// each function here does nothing but its plain job.
type scope struct {
	link *proxy.Link
	*durable
}

type scopeKey struct{}

// durable is what lasts through the restarts of one run.
type durable struct {
	values     sync.Map // by type
	failpoints failpoint.Failpoints
}

func scopeOf(ctx context.Context) (scope, bool) {
	s, ok := ctx.Value(scopeKey{}).(scope)
	return s, ok
}

// State returns the run's one value of type T: zero at first, the same after a
// restart, and fresh in the next run. It stands for the agent's disk.
func State[T any](ctx context.Context) *T {
	s, ok := scopeOf(ctx)
	if !ok {
		return new(T)
	}
	value, _ := s.values.LoadOrStore(reflect.TypeFor[T](), new(T))
	return value.(*T)
}

// Point names a place at which the agent can be crashed. If it is, Point does not return.
func Point(ctx context.Context, name string) {
	_ = pass(ctx, event.Point{Site: event.Named, Name: name}) // no fault fails a named point
}

// Write puts a crash point on each side of a write to the agent's own store.
// A fault can also fail the write, or report a write that happened as failed.
func Write(ctx context.Context, site event.Site, name string, write func() error) error {
	if err := pass(ctx, event.Point{Site: site, Name: name}); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return pass(ctx, event.Point{Site: site, Name: name, After: true})
}

func pass(ctx context.Context, point event.Point) error {
	if s, ok := scopeOf(ctx); ok {
		return proxy.Crash(s.link.Point(MainTask, point))
	}
	return nil
}

// Report tells the invariants of something that cannot be seen from outside.
func Report(ctx context.Context, report event.Report) {
	if s, ok := scopeOf(ctx); ok {
		s.link.Report(MainTask, report)
	}
}

// Failpoints returns the run's failpoints, for the agent to evaluate.
func Failpoints(ctx context.Context) *failpoint.Failpoints {
	if s, ok := scopeOf(ctx); ok {
		return &s.failpoints
	}
	return new(failpoint.Failpoints)
}

// faults returns the agent's own faults, with one for each of its failpoints.
func (a *Agent) faults() ([]*fault.Fault, error) {
	faults := slices.Clone(a.Faults)
	for _, name := range slices.Sorted(maps.Keys(a.Failpoints)) {
		if err := new(failpoint.Failpoints).Enable(name, a.Failpoints[name]); err != nil {
			return nil, fmt.Errorf("the failpoint %s: %w", name, err)
		}
		faults = append(faults, &fault.Fault{
			Name: "failpoint-" + strings.ToLower(name), Layer: fault.Orchestration, Span: fault.Momentary,
			Summary: "the failpoint " + name + " is enabled", On: []fault.Role{fault.OnCall, fault.OnPoint},
			Apply: func(h *fault.Hit) *event.Reply {
				h.Fire(a.Failpoints[name])
				h.Process().Operate(name, h.Task, 0)
				h.Hold(time.Nanosecond) // lets it happen first
				return nil
			},
		})
	}
	return faults, nil
}
