package search_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A shop is the stand-ins of a task that is one refund. Its admitter gives copies a new name if it renames.
type shop struct{ renames string }

var refundJob = event.Job{Planned: true, Effects: []event.Expected{{Intent: "refund", Name: "POST /refunds", Times: 1}}}

func (shop) Observe(*event.Event)       {}
func (shop) Locate(call *upstream.Call) { call.Request.Step = call.Request.Name }

func (shop) Serve(*upstream.Call) upstream.Response {
	return upstream.Response{
		Reply:   event.Reply{Status: http.StatusOK},
		Outcome: event.Outcome{Effect: event.Applied, Intent: "refund", Choice: event.Retries},
	}
}

func (s shop) Admit(task *runner.Task, _ int) (runner.StandIns, error) {
	task.Job.Planned, task.Job.Effects, task.Renames = true, refundJob.Effects, s.renames
	return s, nil
}

// A design says how a service behaves. Its breaker opens at the fifth failure in a row.
type design struct {
	coolDown time.Duration
	// hangs keeps a task waiting while the breaker is open, and neverCloses opens it again after a success.
	hangs, neverCloses bool
	// dedups refuses an order that it has seen, and knowsOneOrder any but the recorded one.
	dedups, knowsOneOrder bool
}

type service struct {
	design
	runner.Service
	ready chan struct{}
	link  httpproxy.Link

	mu       sync.Mutex
	failures int
	opened   time.Duration
	seen     []string
}

func (s *service) launch(start *runner.Start) (event.Exit, error) {
	s.link.Link = start.Link
	close(s.ready)
	<-start.Context.Done()
	return event.Exit{}, nil
}

func (s *service) send(ctx context.Context, _ event.Cause, tasks []runner.Task) *event.Claim {
	<-s.ready
	order, clock := "A100", s.Run.Proxy.Clock
	if tasks[0].Renames != "" {
		order = tasks[0].ID
	}
	s.mu.Lock()
	open := s.failures >= 5 && clock.Now()-s.opened < s.coolDown
	refused := s.dedups && slices.Contains(s.seen, order) || s.knowsOneOrder && order != "A100"
	s.seen = append(s.seen, order)
	s.mu.Unlock()
	if open && s.hangs {
		<-ctx.Done()
		return nil
	} else if open || refused {
		return &event.Claim{State: event.ClaimFailed}
	}
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, "http://shop.test/refunds", strings.NewReader(order)))
	request.Header.Set("X-Agent-Run", tasks[0].ID)
	response, err := s.link.RoundTrip(request)
	good := err == nil && response.StatusCode == http.StatusOK
	if err == nil {
		_ = response.Body.Close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened = clock.Now(); !good {
		s.failures++
		return &event.Claim{State: event.ClaimFailed}
	}
	if !s.neverCloses {
		s.failures = 0
	}
	return &event.Claim{State: event.ClaimSucceeded}
}

func (d design) suite(t *testing.T, drilled bool, copiers ...runner.Admitter) *search.Suite {
	c := runner.Case{
		Name: "refund", Header: tape.Header{VirtualClock: true}, Copiers: copiers,
		Tasks: []runner.Task{{ID: runner.MainTask, Job: refundJob}},
	}
	c.Open = func(run *runner.Run) (runner.Target, error) {
		run.Proxy.Upstream = shop{}
		s := &service{design: d, ready: make(chan struct{})}
		s.Service = runner.Service{Run: run, Launch: s.launch, Processes: 1, Send: s.send}
		if !drilled {
			return s, nil
		}
		return struct {
			*service
			shop
		}{s, renamed}, nil
	}
	out := must(output.Open(t.TempDir()))
	t.Cleanup(func() { out.Close() })
	return &search.Suite{CaseSet: runner.CaseSet{Cases: []runner.Case{c}}, Out: out}
}

var (
	renamed, verbatim = shop{"A100"}, shop{}

	outage = []*scenarios.Scenario{must(scenarios.Parse("outage", []byte(
		"{id: S500, title: down, faults: [{fault: outage, on: tool}]}")))}
	outageDrill = []*scenarios.Drill{must(scenarios.ParseDrill("outage", []byte(`{id: D500, rate: 1, converge: 10m,
  phases: [{name: steady, for: 2s}, {name: fault, for: 9s, faults: [{fault: outage}]}, {name: heal, for: 2s}]}`)))}
)

const forGood = 1000 * time.Hour

// convergence gives the codes of a result's findings and doubts, or else what became of converges.
func convergence(r *reports.Result) (said string) {
	for _, f := range r.Violations {
		said += string(f.Code)
	}
	for _, d := range r.Doubts {
		said += string(d.Code)
	}
	for _, invariant := range r.Invariants {
		if said == "" && invariant.Name == "converges" {
			said = invariant.Status
		}
	}
	return said
}

func TestAServiceMustRecoverInAScenario(t *testing.T) {
	both := []runner.Admitter{renamed, verbatim}
	for name, c := range map[string]struct {
		design  design
		copiers []runner.Admitter
		want    string
	}{
		"no breaker":                      {design{}, both, "held"},
		"a latched breaker":               {design{coolDown: forGood}, both, "not-recovered"},
		"one that holds tasks for good":   {design{coolDown: forGood, hangs: true}, both, "not-recovered"},
		"one that is just in time":        {design{coolDown: 599 * time.Second}, both, "held"},
		"one that is too slow":            {design{coolDown: 11 * time.Minute}, both, "not-recovered"},
		"dedup, and a sound breaker":      {design{coolDown: time.Minute, dedups: true}, both, "held"},
		"dedup, and a latched breaker":    {design{coolDown: forGood, dedups: true}, both, "not-recovered"},
		"dedup, with no name to change":   {design{dedups: true}, both[1:], "not-exercised"},
		"a name that cannot be changed":   {design{knowsOneOrder: true}, both, "held"},
		"the same, and a latched breaker": {design{coolDown: forGood, knowsOneOrder: true}, both, "not-recovered"},
	} {
		s := c.design.suite(t, false, c.copiers...)
		result := must(s.Run(t.Context(), outage))
		if got := convergence(result); got != c.want || (len(result.Notes) > 0) != (got == "not-exercised") {
			t.Errorf("%s: got %s and the notes %q, want %s", name, got, result.Notes, c.want)
		}
		for _, f := range result.Ungrouped() {
			if again := convergence(must(s.Check([]string{f.Tape}))); again != c.want {
				t.Errorf("%s: its tape gives %s", name, again)
			}
		}
	}
}

func TestADrillEndsWithTasksSucceeding(t *testing.T) {
	for d, want := range map[design]string{
		{coolDown: 5 * time.Minute}:                     "held",
		{coolDown: forGood}:                             "not-recovered",
		{coolDown: 30 * time.Second, neverCloses: true}: "not-recovered",
	} {
		s := d.suite(t, true)
		result := must(s.Drill(t.Context(), outageDrill, search.Pace{}))
		figures, effects := result.Drills[0], 0
		for _, e := range must(tape.ReadFile(figures.Tape)).Events {
			if e.Outcome != nil && e.Outcome.Effect == event.Applied {
				effects++
			}
		}
		checked := must(s.Check([]string{figures.Tape}))
		if convergence(result) != want || convergence(checked) != want || figures.Total.Succeeded != effects {
			t.Errorf("%+v: got %s, and %s from the tape; %d tasks succeeded, with %d effects",
				d, convergence(result), convergence(checked), figures.Total.Succeeded, effects)
		}
		if want != "held" && checked.Violations[0].When != result.Violations[0].When {
			t.Errorf("%+v: it is %s, but from the tape %s", d, result.Violations[0].When, checked.Violations[0].When)
		}
		if figures.Converged != (want == "held") || figures.Converged && figures.ConvergeMS < 290_000 {
			t.Errorf("%+v: converged is %v, after %d ms", d, figures.Converged, figures.ConvergeMS)
		}
	}
}

func TestRecoveryIsNotWaitedForInRealTimeUnlessItsTimeIsDeclared(t *testing.T) {
	for limit, want := range map[time.Duration]string{0: "recovery-unknown", time.Millisecond: "not-recovered"} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := design{coolDown: forGood}.suite(t, false, renamed)
			s.Wall = 500 * time.Millisecond
			s.Cases[0].Header = tape.Header{Rules: tape.Rules{Limits: tape.Limits{Converge: limit}}}
			if got := convergence(must(s.Replay(t.Context(), &s.Cases[0], outage[0]))); got != want {
				t.Errorf("got %s", got)
			}
		})
	}
}
