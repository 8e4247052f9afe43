package harness

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/pingcap/failpoint"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/inprocess"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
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

// target gives the agent the run's failpoints, which last through its restarts.
func (a *Agent) target(run *runner.Run, live httpproxy.Router) runner.OneShot {
	return inprocess.Function(run, live, func(ctx context.Context, client *http.Client) error {
		return a.Do(context.WithValue(ctx, failpointsKey{}, &run.Proxy.Failpoints), client)
	})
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
				h.EnableFailpoint(name, a.Failpoints[name])
				return nil
			},
		})
	}
	return faults, nil
}
