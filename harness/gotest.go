package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/names"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// replayVariable names a tape that a test plays instead of its usual work.
const replayVariable = "MISHAP_REPLAY"

// Record runs the agent once for real, through the transport or, if that is nil,
// the network. It replaces the tape only if the agent succeeds, and never another kind of file.
func (a *Agent) Record(ctx context.Context, transport http.RoundTripper) error {
	if transport == nil {
		live := httpproxy.Live()
		defer live.CloseIdleConnections()
		transport = live
	}
	c, err := a.newCase(tape.Header{})
	if err != nil {
		return err
	}
	if err := tape.CheckDestination(a.Tape); err != nil {
		return err
	}
	c.Open = func(run *runner.Run) (runner.Target, error) { return a.target(run, httpproxy.Always(transport)), nil }
	recorder := runner.Recorder{
		Case: &c, Wall: a.Wall, HowToCall: "It must use the client that it is given.",
		Header: func(*redact.Redactor, []event.Event) tape.Header {
			return tape.Header{Source: tape.Recorded, Rules: c.Header.Rules}
		},
	}
	_, err = recorder.Record(ctx, a.Tape)
	if failed, ok := errors.AsType[*runner.RecordError](err); ok && failed.Exit != nil {
		how := cmp.Or(failed.Exit.Crash, failed.Exit.Stderr, "it was still running at the wall")
		return fmt.Errorf("the agent failed while it was recorded: %s", how)
	}
	return cmp.Or(ctx.Err(), err)
}

// Run plays the numbered scenarios, or only those named by id or by file.
func (a *Agent) Run(t *testing.T, only ...string) {
	t.Helper()
	a.test(t, func(ctx context.Context, s *Suite) (*reports.Result, error) {
		list := scenarios.Builtin()
		if len(only) > 0 {
			var err error
			if list, err = scenarios.Select(list, only, s.Faults...); err != nil {
				return nil, err
			}
		}
		return s.Run(ctx, list)
	})
}

// Sweep puts every fault and crash at every point; depth 2 adds pairs.
func (a *Agent) Sweep(t *testing.T, depth int) {
	t.Helper()
	a.test(t, func(ctx context.Context, s *Suite) (*reports.Result, error) {
		return s.Sweep(ctx, SweepOptions{Depth: depth})
	})
}

// Explore searches for fault sequences that break an invariant.
func (a *Agent) Explore(t *testing.T, o ExploreOptions) {
	t.Helper()
	a.test(t, func(ctx context.Context, s *Suite) (*reports.Result, error) { return s.Explore(ctx, o) })
}

// Suite returns the agent's suite, for a caller that wants a result instead of a failing test.
func (a *Agent) Suite() (*Suite, error) { return a.suite(a.Tape) }

func (a *Agent) suite(path string) (*Suite, error) {
	recorded, err := tape.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; make the tape with Agent.Record", err)
	}
	recorded.Header.Rules = a.Rules
	standIns, err := standins.FollowPlan(recorded)
	if err != nil {
		return nil, err
	}
	faults, err := a.faults()
	if err != nil {
		return nil, err
	}
	known := names.Known{Rules: a.Rules, Faults: faults}
	known.Learn(standIns.Events)
	if mistake := known.Check(); mistake != nil {
		return nil, fmt.Errorf("the agent's rules do not fit %s: %w", path, mistake)
	}
	s := &Suite{Wall: a.Wall, Accept: a.Accept, Invariants: a.Invariants, Faults: faults}
	if s.CaseSet, err = a.cases(standIns); err != nil {
		return nil, err
	}
	return s, nil
}

// test does the work, and fails a subtest for each finding.
func (a *Agent) test(t *testing.T, work func(context.Context, *Suite) (*reports.Result, error)) {
	t.Helper()
	path, out := a.Tape, cmp.Or(a.Out, filepath.Join(output.DefaultFolder, t.Name()))
	if replay := os.Getenv(replayVariable); replay != "" {
		path = replay
		out = filepath.Join(out, "replay")
		work = replayTape(replay)
	}
	s, err := a.suite(path)
	if err != nil {
		t.Fatal(err)
	}
	if s.Out, err = output.Open(out, path); err != nil {
		t.Fatal(err)
	}
	defer s.Out.Close()
	s.Repro = func(_ *runner.Case, tape string) string {
		return replayVariable + "=" + reports.ShellLine(tape, "go", "test", "-run", "^"+regexp.QuoteMeta(t.Name())+"$")
	}
	result, err := work(t.Context(), s)
	if err == nil {
		err = s.Out.Save(result)
	}
	if err != nil {
		t.Fatal(err)
	}

	for i := range result.Violations {
		finding := &result.Violations[i]
		t.Run(strings.ReplaceAll(strings.TrimSpace(finding.Invariant+" "+finding.Subject), "/", ""), func(t *testing.T) {
			reports.NewTerminal(t.Output()).Finding(result, finding)
			t.Fail()
		})
	}
	if result.Verdict != invariants.Violated {
		reports.NewTerminal(t.Output()).Result(result)
	}
	if result.Verdict == invariants.Inconclusive {
		t.Fail()
	}
}

func replayTape(path string) func(context.Context, *Suite) (*reports.Result, error) {
	return func(ctx context.Context, s *Suite) (*reports.Result, error) {
		played, err := tape.ReadFile(path)
		if err != nil {
			return nil, err
		}
		scenario, err := scenarios.Parse(path, played.Header.Scenario, s.Faults...)
		if err != nil {
			return nil, err
		}
		return s.Replay(ctx, &s.Cases[0], scenario)
	}
}
