// Package inprocess runs a Go function as the agent.
package inprocess

import (
	"context"
	"net/http"
	"sync"

	"github.com/mishap-dev/mishap/harness/hooks"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/tape/event"
)

// Function returns the target that calls a function for each delivery, with a context for the hooks.
func Function(run *runner.Run, live httpproxy.Router, do func(context.Context, *http.Client) error) runner.OneShot {
	values := new(sync.Map)
	return runner.OneShot{Run: run, Launch: func(start *runner.Start) (event.Exit, error) {
		return Launch(start, func(ctx context.Context) error {
			client := &http.Client{Transport: httpproxy.Link{Link: start.Link, Live: live}}
			return do(hooks.WithHost(ctx, host{start.Link, values}), client)
		})
	}}
}

// A host carries one start's hooks to the proxy.
type host struct {
	link   *proxy.Link
	values *sync.Map
}

func (h host) Pass(point event.Point) error { return proxy.Crash(h.link.Point(runner.MainTask, point)) }
func (h host) Report(report event.Report)   { h.link.Report(runner.MainTask, report) }
func (h host) Values() *sync.Map            { return h.values }
