package harness

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pingcap/failpoint"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/inprocess"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

type failpointsKey struct{}

// Failpoints returns the run's failpoints, for the agent to evaluate. Outside mishap none is enabled.
func Failpoints(ctx context.Context) *failpoint.Failpoints {
	if failpoints, ok := ctx.Value(failpointsKey{}).(*failpoint.Failpoints); ok {
		return failpoints
	}
	return new(failpoint.Failpoints)
}

// A function is the agent in one run, with failpoints that last through its restarts.
type function struct {
	runner.OneShot
	terms      map[string]string
	failpoints failpoint.Failpoints
}

func (a *Agent) target(run *runner.Run) *function {
	f := &function{terms: a.Failpoints}
	f.OneShot = inprocess.Function(run, func(ctx context.Context, client *http.Client) error {
		return a.Do(context.WithValue(ctx, failpointsKey{}, &f.failpoints), client)
	})
	return f
}

// Operate enables a failpoint.
func (f *function) Operate(name, _ string) {
	_ = f.failpoints.Enable(name, f.terms[name]) // Agent.faults has checked that the term is valid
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
