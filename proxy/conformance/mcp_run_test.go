package conformance

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/mishap-dev/mishap/fixtures/plan"
	"github.com/mishap-dev/mishap/fixtures/standin"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// An mcpRun is a proxy in front of an MCP server: a real one, or the stand-in from a recording of that.
type mcpRun struct {
	*proxy.Proxy
	link    httpproxy.Link
	origin  *url.URL
	closing sync.Once

	mu     sync.Mutex
	events []event.Event
}

func newMCPRun(origin *url.URL, o proxy.Options, faults []fault.Rule) *mcpRun {
	r := &mcpRun{Proxy: proxy.New(o), origin: origin}
	r.Log.Observe(func(e *event.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, *e)
	})
	for _, rule := range faults {
		r.Faults.Add(fault.Find(rule.Fault).Place(rule))
	}
	r.link.Link = r.Connect(1, "main", nil)
	return r
}

func recordMCP(t *testing.T, server http.Handler) *mcpRun {
	live := httptest.NewServer(server)
	t.Cleanup(func() {
		live.CloseClientConnections()
		live.Close()
	})
	origin, _ := url.Parse(live.URL)
	r := newMCPRun(origin, proxy.Options{}, nil)
	r.link.Live = func(*url.URL) http.RoundTripper { return live.Client().Transport }
	return r
}

func (r *mcpRun) tape() []event.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// play ends the recording, and starts a run of all of it but the tool named "unrecorded".
func (r *mcpRun) play(t *testing.T, rules tape.Rules, faults ...fault.Rule) *mcpRun {
	r.closing.Do(r.link.Close)
	recording := slices.DeleteFunc(r.tape(), func(e event.Event) bool {
		return e.Request != nil && e.Request.Name == "unrecorded"
	})
	compiled, err := plan.Compile(recording, rules)
	if err != nil {
		t.Error(err)
	}
	run := newMCPRun(r.origin, proxy.Options{Rules: rules, Recording: recording}, faults)
	world := standin.New(compiled, event.Retries)
	run.Upstream = world
	run.Log.Observe(world.Observe)
	return run
}

// applied names the calls that took effect.
func (r *mcpRun) applied() (names []string) {
	events := r.tape()
	for _, e := range events {
		if e.Outcome != nil && e.Outcome.Effect == event.Applied {
			names = append(names, events[e.Call-1].Request.Name)
		}
	}
	return names
}

func (r *mcpRun) doubts() (codes []event.Code) {
	for _, e := range r.tape() {
		if e.Doubt != nil {
			codes = append(codes, e.Doubt.Code)
		}
	}
	return codes
}
