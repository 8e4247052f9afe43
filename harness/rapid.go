package harness

import (
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

// Play runs the agent under the faults, as a step of a rapid test, and fails that
// test unless every invariant holds. It returns the run's events, and a generator
// of one more fault, placed on what the agent did after the last of these.
//
// If a tool call fails, the run is made again with a model that gives up. The
// events are those of the first run, in which the model retries.
func (a *Agent) Play(t *rapid.T, faults ...fault.Rule) (events []event.Event, next *rapid.Generator[fault.Rule]) {
	t.Helper()
	s, err := a.Suite()
	if err != nil {
		t.Fatal(err)
	}
	faults = slices.Clone(faults)
	for i := range faults {
		if err := faults[i].Validate(s.Faults...); err != nil {
			t.Fatalf("fault %d: %v", i+1, err)
		}
	}
	events = playHeld(t, s, faults, event.Retries)
	if slices.ContainsFunc(events, func(e event.Event) bool { return e.Outcome != nil && e.Outcome.Choice != "" }) {
		playHeld(t, s, faults, event.GivesUp)
	}
	path := new(scenarios.Path)
	for i := range events {
		path.Observe(&events[i])
	}
	subject := scenarios.Subject{Baseline: path, Offers: a.Allow, Extra: s.Faults}
	return events, subject.NextFault(scenarios.Prefix{Faults: faults, Path: path})
}

// playHeld makes one run, which must hold.
func playHeld(t *rapid.T, s *Suite, faults []fault.Rule, model event.Choice) (events []event.Event) {
	t.Helper()
	c := s.Cases[0]
	c.Open = func(run *runner.Run) (runner.Target, error) {
		run.Proxy.Log.Observe(func(e *event.Event) { events = append(events, *e) })
		return s.Cases[0].Open(run)
	}
	scenario := &scenarios.Scenario{ID: "rapid", Title: scenarios.Describe(faults), Model: model, Faults: faults}
	result, err := s.Replay(t.Context(), &c, scenario)
	if err != nil {
		t.Fatal(err)
	}
	if result.Verdict != invariants.Held {
		var report strings.Builder
		reports.NewTerminal(&report).Result(result)
		t.Fatalf("%s\n%s", scenario.Title, &report)
	}
	return events
}
