// Package harness tests a Go agent inside `go test`: see [Agent]. Code that
// ships should take its crash points from package hooks, which links far less.
package harness

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/dotenv"
	"github.com/mishap-dev/mishap/tape/redact"
)

// DefaultWall is how long the harness waits for an agent whose time cannot be skipped.
const DefaultWall = runner.DefaultWall

type (
	// A Suite does an agent's work, and returns a result instead of failing a test.
	Suite = search.Suite
	// SweepOptions bound a sweep.
	SweepOptions = search.SweepOptions
	// ExploreOptions bound a search.
	ExploreOptions = search.ExploreOptions
)

// An Agent is a Go function under test, inside `go test`. It runs in virtual
// time, so its backoff and timeouts cost nothing.
type Agent struct {
	// Tape is the path of its recording.
	Tape string
	// Do performs the task once, making every call through the client. A nil
	// error claims success. Many runs call it at once, and a crash calls it
	// again: what should survive that belongs in [State].
	Do func(ctx context.Context, client *http.Client) error

	Rules tape.Rules
	// Allow opts in to "freeze", "redeliver" and "duplicate-delivery".
	Allow  []string
	Accept []reports.Accept
	// Wall is how long each start may take on the virtual clock. With none, it has about two hours.
	Wall time.Duration

	// Invariants and Faults add to the built-in ones.
	Invariants []invariants.Invariant
	Faults     []*fault.Fault
	// Handlers take the place of the recorded stand-in for a host. Each is made afresh for each run.
	Handlers map[string]func() http.Handler
	// Failpoints maps the names that the agent evaluates in [Failpoints] to a
	// term, such as "1*return(true)". Each becomes a fault that enables it.
	Failpoints map[string]string

	// Out is the folder for tapes and reports. The default is mishap-out/<test name>.
	Out string
}

// cases has the agent play against the stand-ins.
func (a *Agent) cases(standIns *standins.Set) (runner.CaseSet, error) {
	c, err := a.newCase(standIns.Header)
	c.Tasks = standIns.Tasks
	c.Header.VirtualClock = true
	c.Open = func(run *runner.Run) (_ runner.Target, err error) {
		handlers := map[string]http.RoundTripper{}
		for host, newHandler := range a.Handlers {
			handlers[host] = handlerTransport{newHandler()}
		}
		run.Proxy.Upstream, err = standIns.Upstream(run)
		return a.target(run, func(u *url.URL) http.RoundTripper { return handlers[u.Host] }), err
	}
	if tools := standIns.InProcessTools(); len(tools) > 0 {
		standIns.Notes = append(standIns.Notes, fmt.Sprintf(
			"These tools made no call that mishap could see: %s. "+
				"They really run every time, and their effects cannot be judged.",
			strings.Join(tools, ", ")))
	}
	return runner.CaseSet{Name: a.Tape, Cases: []runner.Case{c}, Notes: standIns.Notes}, err
}

func (a *Agent) newCase(header tape.Header) (runner.Case, error) {
	if err := a.Rules.Validate(); err != nil {
		return runner.Case{}, err
	}
	redactor, err := redact.New(a.Rules, dotenv.Environ())
	if err != nil {
		return runner.Case{}, err
	}
	if len(header.Recording) > 0 {
		redactor = redactor.Following(&header, header.Recording)
	}
	header.Rules = redactor.Rules()
	return runner.Case{
		Name: runner.MainTask, Header: header, Redactor: redactor, Offers: a.Allow,
		Tasks: []runner.Task{{ID: runner.MainTask}}, Restarts: runner.UsualRestarts,
	}, nil
}

// A handlerTransport serves a call in memory.
type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}
