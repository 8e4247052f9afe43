package search_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A script refunds once. After a failure it may do so again, depending on how it was started.
type script struct {
	retriesWarm, retriesCold bool
	coldRuns                 atomic.Int64
}

func (*script) Prepare(context.Context) bool { return true }
func (*script) Obstacle() string             { return "" }

func (s *script) open(run *runner.Run) (runner.Target, error) {
	run.Proxy.Upstream = shop{}
	retries := s.retriesWarm
	if !run.Warm {
		retries = s.retriesCold
		s.coldRuns.Add(1)
	}
	return runner.OneShot{Run: run, Launch: func(start *runner.Start) (event.Exit, error) {
		refund := func() bool {
			request := must(http.NewRequestWithContext(start.Context, http.MethodPost, "http://shop.test/refunds", http.NoBody))
			response, err := (&httpproxy.Link{Link: start.Link}).RoundTrip(request)
			return err == nil && response.Body.Close() == nil
		}
		if refund() || retries && refund() {
			return event.Exit{}, nil
		}
		return event.Exit{Code: 1}, nil
	}}, nil
}

func TestAFindingOfAWarmRunStandsOnlyIfOneColdRunShowsIt(t *testing.T) {
	var lostReplies []*scenarios.Scenario
	for _, id := range []string{"S500", "S501", "S502"} {
		lostReplies = append(lostReplies,
			must(scenarios.Parse(id, []byte("{id: "+id+", title: lost, model: retries, faults: [{fault: lose-reply, on: tool}]}"))))
	}
	for name, c := range map[string]struct {
		script             *script
		findings, coldRuns int
		note               string
	}{
		"no finding":   {&script{}, 0, 1, ""},
		"a true one":   {&script{retriesWarm: true, retriesCold: true}, 1, 2, ""},
		"a fork's own": {&script{retriesWarm: true}, 0, 4, "a warm start had a finding that a cold one did not"},
	} {
		t.Run(name, func(t *testing.T) {
			suite := &search.Suite{Parallel: 1, CaseSet: runner.CaseSet{Cases: []runner.Case{{
				Name: "refund", Header: tape.Header{VirtualClock: true, Recording: []event.Event{{}}},
				Tasks: []runner.Task{{ID: runner.MainTask, Job: refundJob}}, Open: c.script.open, Warmer: c.script,
			}}}}
			result := must(suite.Run(t.Context(), lostReplies))
			notes, coldRuns := strings.Join(result.Notes, " "), int(c.script.coldRuns.Load())
			if len(result.Violations) != c.findings || result.Inconclusive > 0 || !strings.Contains(notes, c.note) {
				t.Errorf("findings %+v, doubts %+v, notes %q", result.Violations, result.Doubts, notes)
			}
			if coldRuns != c.coldRuns {
				t.Errorf("%d cold runs, of %d", coldRuns, result.Runs)
			}
		})
	}
}
