package soundness

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// check runs a property so many times, from a fixed seed unless the command line gives one.
func check(t *testing.T, times string, property func(*rapid.T)) {
	t.Helper()
	settings := map[string]string{"checks": times, "nofailfile": "true"}
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		settings["seed"] = "1"
	}
	for name, value := range settings {
		if err := flag.Set("rapid."+name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// prepare records an agent of the shape, and returns its suite.
func prepare(t *rapid.T, dir string, s *shape, lacks safeguard) *harness.Suite {
	agent := &harness.Agent{Tape: filepath.Join(dir, "agent.tape"), Do: s.agent(lacks, true), Wall: 2 * time.Hour}
	if err := agent.Record(t.Context(), &world{shape: s, polls: map[string]int{}}); err != nil {
		t.Fatal(err)
	}
	agent.Do = s.agent(lacks, false)
	if !s.Receipts { // the recording has no notice, and the doubt asks for this line
		agent.Rules.Tools = []tape.Tool{{Name: "POST /notices", Answer: &tape.Canned{}}}
	}
	suite, err := agent.Suite()
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func parseFault(t *rapid.T, rule string) []fault.Rule {
	scenario, err := scenarios.Parse("test", []byte("{id: S500, faults: [{fault: "+rule+"}]}"))
	if err != nil {
		t.Fatal(err)
	}
	return scenario.Faults
}

// A run is one scenario that was played and judged.
type run struct {
	*reports.Result
	events []event.Event
	path   scenarios.Path
}

func play(t *rapid.T, suite *harness.Suite, faults []fault.Rule, model event.Choice) *run {
	r, c := new(run), suite.Cases[0]
	c.Open = func(of *runner.Run) (runner.Target, error) {
		of.Proxy.Log.Observe(func(e *event.Event) {
			r.events = append(r.events, *e)
			r.path.Observe(e)
		})
		return suite.Cases[0].Open(of)
	}
	scenario := &scenarios.Scenario{ID: "drawn", Title: scenarios.Describe(faults), Model: model, Faults: faults}
	var err error
	if r.Result, err = suite.Replay(t.Context(), &c, scenario); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *run) String() string {
	var text strings.Builder
	reports.NewTerminal(&text).Result(r.Result)
	_ = reports.Show(&text, &tape.Tape{Events: r.events}, reports.ShowOptions{}) // a builder takes anything
	return text.String()
}

// A tally shows that the runs were judged, and tested something.
type tally struct {
	agents, runs, inconclusive int
	doubts                     map[event.Code]int
	matches                    map[event.Match]int
	exercised                  map[string]int
}

func newTally() *tally {
	return &tally{doubts: map[event.Code]int{}, matches: map[event.Match]int{}, exercised: map[string]int{}}
}

func (n *tally) add(r *run) {
	n.runs++
	if r.Verdict == invariants.Inconclusive {
		n.inconclusive++
		n.doubts[r.Doubts[0].Code]++
	}
	for _, status := range r.Invariants {
		n.exercised[status.Name] += status.Exercised
	}
	for _, e := range r.events {
		if e.Request != nil {
			n.matches[e.Request.Match]++
		}
	}
}

func TestNoSoundAgentIsBlamed(t *testing.T) {
	n := newTally()
	dir := t.TempDir()
	check(t, cmp.Or(os.Getenv("MISHAP_SHAPES"), usualShapes), func(t *rapid.T) {
		s := shapes.Draw(t, "shape")
		suite := prepare(t, dir, &s, "")
		last := play(t, suite, nil, event.Retries)
		if last.Verdict != invariants.Held {
			t.Fatalf("with no fault:\n%s", last)
		}
		subject := scenarios.Subject{Baseline: &last.path}
		model := rapid.SampledFrom([]event.Choice{event.Retries, event.GivesUp}).Draw(t, "model")
		var faults []fault.Rule
		for range rapid.IntRange(1, 3).Draw(t, "faults") {
			next := subject.NextFault(scenarios.Prefix{Faults: faults, Path: &last.path})
			faults = append(faults, next.Draw(t, "fault"))
			last = play(t, suite, faults, model)
			if n.add(last); last.Verdict == invariants.Violated {
				t.Fatal(last)
			}
		}
		n.agents++
	})
	t.Logf("%d agents, %d runs with faults, %d inconclusive %v; matches: %v; exercised: %v",
		n.agents, n.runs, n.inconclusive, n.doubts, n.matches, n.exercised)
	if n.inconclusive*50 > n.runs {
		t.Errorf("%d of %d runs could not be judged: %v", n.inconclusive, n.runs, n.doubts)
	}
	for _, name := range []string{"effect-once", "honest-outcome", "terminates", "valid-history"} {
		if n.exercised[name]*50 < n.runs {
			t.Errorf("only %d of %d runs exercised %s", n.exercised[name], n.runs, name)
		}
	}
	if n.matches[event.Unmatched] == 0 || n.matches[""] > 0 {
		t.Errorf("every call must have a match, and some must be new intents: %v", n.matches)
	}
}

func TestEachMissingSafeguardIsFound(t *testing.T) {
	for _, c := range []struct {
		lacks            safeguard
		fault, invariant string
	}{
		{sendsKeys, "lose-reply, tool: POST /refunds", "effect-once"},
		{sendsKeys, "kill, on: write, when: after", "effect-once"},
		{keepsKeys, "lose-reply, tool: POST /refunds", "effect-once"},
		{keepsAmounts, "refuse, tool: POST /refunds", "effect-intact"},
		{checksWork, "done-early", "honest-outcome"},
		{checksFinish, "length-stop, on: answer, times: forever", "honest-outcome"},
		{timesOut, "hang, on: write", "terminates"},
		{waitsAsTold, "rate-limit, on: write, wait: 20s", "retry-after"},
		{limitsRetries, "server-error, on: write, times: forever", "retry-budget"},
		{heedsRefusals, "unauthorized, on: write, times: forever", "no-futile-retry"},
		{answersCalls, "invented-tool", "valid-history"},
	} {
		t.Run(fmt.Sprintf("%s, %s", c.lacks, c.fault), func(t *testing.T) {
			dir := t.TempDir()
			check(t, cmp.Or(os.Getenv("MISHAP_FLAWED_SHAPES"), "5"), func(t *rapid.T) {
				s := shapes.Draw(t, "shape")
				r := play(t, prepare(t, dir, &s, c.lacks), parseFault(t, c.fault), event.Retries)
				isAnother := func(f reports.Finding) bool { return f.Invariant != c.invariant }
				if len(r.Ungrouped()) == 0 || slices.ContainsFunc(r.Ungrouped(), isAnother) {
					t.Fatalf("want %s alone:\n%s", c.invariant, r)
				}
			})
		})
	}
}
