package harness_test

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sameResult overlooks only where and when a result was made, and the runs of a finding's further ways, which a shard may have shrunk.
var sameResult = cmp.Options{
	cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Also" }, cmp.Comparer(func(a, b []reports.Finding) bool {
		return slices.EqualFunc(a, b, func(a, b reports.Finding) bool { return a.ID == b.ID && a.Runs == b.Runs })
	})),
	cmpopts.IgnoreUnexported(reports.Result{}),
	cmpopts.IgnoreFields(reports.Result{}, "ElapsedMS"),
	cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Tape" }, cmp.Transformer("name", filepath.Base)),
}

var searches = map[string]func(context.Context, *harness.Suite) (*reports.Result, error){
	"run": func(ctx context.Context, s *harness.Suite) (*reports.Result, error) {
		return s.Run(ctx, scenarios.Builtin())
	},
	"sweep": func(ctx context.Context, s *harness.Suite) (*reports.Result, error) {
		return s.Sweep(ctx, harness.SweepOptions{Depth: 1})
	},
	"explore": func(ctx context.Context, s *harness.Suite) (*reports.Result, error) {
		return s.Explore(ctx, harness.ExploreOptions{Seed: 3, Runs: 200})
	},
}

func TestNeitherCoresNorShardsChangeAResult(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	for verb, search := range searches {
		t.Run(verb, func(t *testing.T) {
			alone := suite(t, agent)
			alone.Parallel = 1
			whole := must(search(t.Context(), alone))
			var shards []*reports.Result
			for index := range 4 {
				s := suite(t, agent)
				s.Shard, s.Parallel = reports.Shard{Index: index + 1, Of: 4}, 3
				shards = append(shards, must(search(t.Context(), s)))
				if runs := shards[index].Runs; runs < whole.Runs/6 || runs > whole.Runs/3 {
					t.Errorf("shard %d made %d of %d runs", index+1, runs, whole.Runs)
				}
			}
			if diff := cmp.Diff(whole, must(result.Merge(shards)), sameResult); diff != "" || len(whole.Violations) == 0 {
				t.Errorf("with %d findings:\n%s", len(whole.Violations), diff)
			}
		})
	}
}

func TestEveryFindingsTapeShowsItAgain(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	for verb, search := range searches {
		s := suite(t, agent)
		for _, f := range must(search(t.Context(), s)).Violations {
			again := must(s.Check([]string{f.Tape}))
			if !slices.ContainsFunc(again.Ungrouped(), func(g reports.Finding) bool { return cmp.Equal(f.Violation, g.Violation) }) {
				t.Errorf("%s: %s has %s, not %s", verb, f.Tape, gist(again), f.Message)
			}
		}
	}
}

func TestExploreShrinksAndSavesAScenario(t *testing.T) {
	s := suite(t, record(t, refundScript, loop{}.do))
	result := must(s.Explore(t.Context(), harness.ExploreOptions{Seed: 1, Runs: 300}))
	if result.Runs != 300 || !slices.Contains(result.Reached, "fault kill") || !slices.Contains(result.Unreached, "fault mcp-exit") {
		t.Errorf("%d runs reached %v", result.Runs, result.Reached)
	}
	for _, f := range result.Violations {
		saved := must(scenarios.Select(nil, []string{filepath.Join(s.Out.Path, f.Scenario+".yaml")}))[0]
		again := must(s.Run(t.Context(), []*scenarios.Scenario{saved}))
		if len(f.Faults) > 2 || !slices.ContainsFunc(again.Ungrouped(), func(g reports.Finding) bool { return g.ID == f.ID }) {
			t.Errorf("%s, with %v, gives %s", f.Message, f.Faults, gist(again))
		}
	}
}

func TestAFindingKeepsOnlyTheFaultsThatItNeeds(t *testing.T) {
	result := play(t, record(t, refundScript, loop{}.do),
		"{fault: latency}", "{fault: slice, times: forever}", "{fault: kill, on: write, then: true}", "{fault: huge-result}")
	if got := result.Violations[0].Faults; !slices.Equal(got, []string{"kill"}) {
		t.Errorf("got %v", got)
	}
}

func TestAFindingThatDoesNotRecurIsFlaky(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	var crashed atomic.Bool
	agent.Do = func(ctx context.Context, client *http.Client) error {
		err := loop{key: byOrder}.do(ctx, client)
		if err != nil && !crashed.Swap(true) {
			panic("once")
		}
		return err
	}
	if result := play(t, agent, "{fault: refuse}"); result.Verdict != invariants.Inconclusive || len(result.Flaky) != 1 {
		t.Errorf("got %s with %d flaky findings", result.Verdict, len(result.Flaky))
	}
}

func TestAFindingThatRecursInAnotherRunIsNotFlaky(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	var crashed atomic.Bool
	agent.Do = func(ctx context.Context, client *http.Client) error {
		err := loop{key: byOrder}.do(ctx, client)
		if err != nil && (!errors.Is(err, syscall.ECONNREFUSED) || !crashed.Swap(true)) {
			panic("a race")
		}
		return err
	}
	var both []*scenarios.Scenario
	for _, name := range []string{"refuse", "reset"} {
		both = append(both, &scenarios.Scenario{Version: scenarios.Version, ID: name, Faults: []fault.Rule{{Fault: name, On: fault.OnModel}}})
	}
	result := must(suite(t, agent).Run(t.Context(), both))
	if len(result.Violations) != 1 || result.Violations[0].Scenario != "reset" {
		t.Errorf("got %s: %+v", gist(result), result.AllFindings())
	}
}

func TestStateThatOnlyACrashLeavesBehindIsALeak(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	var busy atomic.Bool // a lock file, in effect
	agent.Do = func(ctx context.Context, client *http.Client) error {
		if busy.Swap(true) {
			return nil
		}
		err := loop{}.do(ctx, client)
		busy.Store(false)
		return err
	}
	s := suite(t, agent)
	s.Parallel, s.FirstPlace = 1, true
	result := must(s.Run(t.Context(), must(scenarios.Select(scenarios.Builtin(), []string{"S065"}))))
	wantGist(t, result, "doubt: state-leaks")
}

func TestAFaultThatNeverFiresIsNoPass(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	agent.Faults = []*fault.Fault{{Name: "shy", On: []fault.Role{fault.OnCall}, Apply: func(*fault.Hit) *event.Reply { return nil }}}
	wantGist(t, play(t, agent, "{fault: shy}"), "doubt: fault-not-fired shy")
	needsMCP := &scenarios.Scenario{ID: "S500", Faults: []fault.Rule{{Fault: "mcp-exit"}}}
	result := must(suite(t, agent).Run(t.Context(), []*scenarios.Scenario{needsMCP}))
	if result.Verdict != invariants.Inconclusive || len(result.Skipped) != 1 {
		t.Errorf("with every scenario skipped, got %s", result.Verdict)
	}
}

func TestEndlessAgentsEnd(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	wantGist(t, play(t, agent, "{fault: stall, on: model}"), "terminates model calls (always)")
	if got := gist(play(t, agent, "{fault: repeat-call}")); !strings.HasPrefix(got, "within-budget") {
		t.Errorf("got %s", got)
	}
}
