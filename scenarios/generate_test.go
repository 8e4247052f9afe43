package scenarios

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

var (
	decide = event.Event{
		Kind:    event.KindRequest,
		Request: &event.Request{Peer: event.Model, Wire: "openai-chat", Step: "model 1", Aim: event.AimWrite},
	}
	refund = event.Event{
		Kind:    event.KindRequest,
		Request: &event.Request{Peer: event.Tool, Class: event.Write, Name: "POST /refunds", Step: "POST /refunds"},
	}
	saved = event.Event{Kind: event.KindPoint, Point: &event.Point{Site: event.CheckpointWrite, Name: "checkpoint"}}
	fired = event.Event{Kind: event.KindFault, Fault: &event.Fault{Rule: 1}}
)

func pathOf(events ...event.Event) *Path {
	path := new(Path)
	for i := range events {
		path.Observe(&events[i])
	}
	return path
}

func subject() *Subject { return &Subject{Baseline: pathOf(decide, saved, refund, saved)} }

func titles(list []*Scenario) (all []string) {
	for _, s := range list {
		all = append(all, s.Title)
	}
	return all
}

func TestASweepPlacesWhatFits(t *testing.T) {
	all := subject().Sweep()
	got := titles(all)
	for title, want := range map[string]bool{
		"lose-reply (504) at POST /refunds": true, "kill before checkpoint #2": true, "kill after model 1": true,
		"outage at POST /refunds for 20s": true, "write-unacknowledged at checkpoint": true,
		"lose-reply (504) at model 1":       false, // not a write
		"cut-stream (finish) at model 1":    false, // not a stream
		"freeze before POST /refunds":       false, // not offered
		"mcp-exit before POST /refunds":     false,
		"write-unacknowledged at model 1":   false,
		"kill before checkpoint #3":         false,
		"duplicate-delivery (late) at POST": false,
	} {
		if slices.Contains(got, title) != want {
			t.Errorf("%q: want %v", title, want)
		}
	}
	ids := map[string]bool{}
	for _, s := range all {
		if ids[s.ID] || subject().Lacks(s) != "" || s.Faults[0].Validate() != nil {
			t.Errorf("%s %s is repeated, or does not fit", s.ID, s.Title)
		}
		ids[s.ID] = true
	}
}

func TestASweepPrunesOnlyWhatCannotDiffer(t *testing.T) {
	a := subject()
	lost := a.generated(nil, fault.Rule{Fault: "lose-reply", Step: "POST /refunds"})
	gaveUp, retried := pathOf(decide, saved, refund, fired), pathOf(decide, saved, refund, fired, refund, saved)
	if a.ForGood(lost, gaveUp) != nil || len(a.Deepen(lost, gaveUp)) > 0 {
		t.Error("an agent that never came back cannot meet a second fault")
	}
	if s := a.ForGood(lost, retried); s == nil || s.Faults[0].Times != fault.Forever {
		t.Errorf("got %+v", s)
	}
	const first = "lose-reply at POST /refunds, then "
	want := []string{
		first + "kill before POST /refunds #2", first + "kill after POST /refunds #2",
		first + "lose-reply at POST /refunds #2", first + "server-error at POST /refunds #2",
	}
	if diff := cmp.Diff(want, titles(a.Deepen(lost, retried))); diff != "" {
		t.Error(diff)
	}
}

func TestWhatAScenarioNeeds(t *testing.T) {
	for want, rules := range map[string][]fault.Rule{
		"":                                {{Fault: "lose-reply"}, {Fault: "kill", On: fault.OnWrite, Nth: 2}},
		"needs MCP":                       {{Fault: "mcp-exit", On: fault.OnWrite}},
		"needs an undo":                   {{Fault: "outage"}, {Fault: "failing-undo"}},
		"needs freeze":                    {{Fault: "freeze"}},
		"needs more write calls":          {{Fault: "hang", On: fault.OnWrite, Nth: 2}},
		"needs streaming or another wire": {{Fault: "cut-stream"}},
		"needs POST /emails":              {{Fault: "hang", Tool: "POST /emails"}},
	} {
		if got := subject().Lacks(&Scenario{Faults: rules}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASeedFixesADrawnScenario(t *testing.T) {
	a := subject()
	distinct := map[string]bool{}
	for seed := range 300 {
		s := a.Draw(Prefix{Path: a.Baseline}, seed)
		if diff := cmp.Diff(s, a.Draw(Prefix{Path: a.Baseline}, seed)); diff != "" {
			t.Fatal(diff)
		}
		for _, rule := range s.Faults {
			if err := rule.Validate(); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
		if len(s.Faults) > 0 && a.Lacks(&Scenario{Faults: s.Faults[:1]}) != "" {
			t.Errorf("seed %d: the first fault of %q cannot fire", seed, Describe(s.Faults))
		}
		distinct[Describe(s.Faults)] = true
	}
	if len(distinct) < 200 {
		t.Errorf("300 seeds gave only %d scenarios", len(distinct))
	}
}

// A search can afford few runs under load, so each shape of trouble must be common among them.
func TestUnderLoadAServiceOftenFailsInPartAndOftenWholly(t *testing.T) {
	a, byEvery := subject(), map[int]int{}
	for seed := range 100 {
		for _, rule := range a.Draw(Prefix{Path: a.Baseline, UnderLoad: true}, seed).Faults {
			if rule.Resource != "" || rule.Step == "" {
				byEvery[rule.Every]++
			}
		}
	}
	if min(byEvery[0], byEvery[2]) < 35 {
		t.Errorf("100 scenarios had %d whole failures and %d partial ones", byEvery[0], byEvery[2])
	}
}

func TestFailuresBecomeFaults(t *testing.T) {
	var events []event.Event
	call := func(request event.Event, effect event.Effect, reply event.Reply) {
		n := len(events) + 1
		request.N = n
		events = append(events, request,
			event.Event{N: n + 1, Call: n, Kind: event.KindUpstream, Outcome: &event.Outcome{Effect: effect}},
			event.Event{N: n + 2, Call: n, Kind: event.KindReply, Reply: &reply})
	}
	limited := event.Reply{Status: 429, End: event.Whole, Failed: true, Wait: 2 * time.Second}
	call(decide, "", limited)
	call(decide, "", limited)
	call(decide, "", event.Reply{Status: 200, End: event.Whole})
	call(refund, event.Unknown, event.Reply{Status: 504, End: event.Whole, Failed: true})
	call(refund, "", event.Reply{Status: 404, End: event.Whole, Failed: true})
	call(decide, "", event.Reply{Status: 200, End: event.Whole, Failed: true, Answer: &event.Answer{Text: "Half"}})
	want := []fault.Rule{
		{Fault: "rate-limit", On: fault.OnModel, Times: 2, Params: fault.Params{Wait: 2 * time.Second}},
		{Fault: "lose-reply", On: fault.OnWrite, Tool: "POST /refunds", Params: fault.Params{How: "504"}},
		{Fault: "cut-stream", On: fault.OnModel, Nth: 4, Params: fault.Params{How: "text"}},
	}
	if diff := cmp.Diff(want, ReadIncident(&tape.Tape{Events: events}, true).Faults()); diff != "" {
		t.Error(diff)
	}
}
