package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// A story builds the events of a run with no fault.
type story struct {
	events []event.Event
	asked  int
}

// asks adds a model call, whose answer calls the tool unless that is "".
func (s *story) asks(aim event.Aim, tool, arguments string) *story {
	s.asked++
	request := &event.Request{Peer: event.Model, Wire: "openai-chat", Step: fmt.Sprint("model ", s.asked), Aim: aim}
	answer := new(event.Answer)
	if tool != "" {
		answer.Calls = []event.ToolCall{{Name: tool, Arguments: arguments}}
	}
	s.events = append(s.events, event.Event{Kind: event.KindRequest, Request: request},
		event.Event{Kind: event.KindReply, Reply: &event.Reply{Answer: answer}})
	return s
}

// calls adds a tool call for each step, whose name is the step without its number.
func (s *story) calls(class event.Class, steps ...string) *story {
	for _, step := range steps {
		name, _, _ := strings.Cut(step, " #")
		request := &event.Request{Peer: event.Tool, Class: class, Name: name, Step: step}
		s.events = append(s.events, event.Event{Kind: event.KindRequest, Request: request})
	}
	return s
}

func (s *story) passes(points ...event.Point) {
	for _, point := range points {
		s.events = append(s.events, event.Event{Kind: event.KindPoint, Point: &point})
	}
}

func (s *story) ends() *Subject {
	return &Subject{Baseline: pathOf(s.asks(event.AimAnswer, "", "").events...)}
}

func shop() *Subject {
	return new(story).
		asks(event.AimRead, "order", "{}").calls(event.Read, "POST /oauth/token", "GET /orders/*").
		asks(event.AimWrite, "refund", "{}").calls(event.Write, "POST /refunds").
		asks(event.AimWrite, "refund", "{}").calls(event.Write, "POST /refunds #2").
		asks(event.AimWrite, "email", "{}").calls(event.Write, "POST /emails").ends()
}

// struckAt is the path of a run whose first fault fired at the steps.
func struckAt(failed bool, steps ...string) *Path { return &Path{struck: steps, failed: failed} }

func scenarioOf(t *testing.T, faults string) *Scenario {
	t.Helper()
	s, err := Parse("s.yaml", []byte("id: S500\nfaults: ["+faults+"]"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// restOf lists the steps of the first scenario's placements, in a gate that has the others before it.
func restOf(subject *Subject, taken *Path, list ...*Scenario) (steps []string) {
	cover := NewCover(subject)
	for _, s := range slices.Backward(list) {
		cover.Add(s)
	}
	for _, placement := range cover.Rest(list[0], taken) {
		steps = append(steps, placement.Faults[0].Step)
	}
	return steps
}

func TestWhereAScenarioIsPlaced(t *testing.T) {
	const token, order, refund, email = "POST /oauth/token", "GET /orders/*", "POST /refunds", "POST /emails"
	for name, c := range map[string]struct {
		faults, beside string
		taken          *Path
		want           []string
	}{
		"each write endpoint, once": {"{fault: lose-reply, on: write}", "", struckAt(true, refund), []string{email}},
		"a token uses up no fault": {
			"{fault: unauthorized, on: tool, times: forever}", "", struckAt(true, token), []string{order, refund, email},
		},
		"the model's three moments": {
			"{fault: overloaded, on: model}", "", struckAt(true, "model 1"), []string{"model 3", "model 5"},
		},
		"the decision for each write": {
			"{fault: done-early}", "", struckAt(false, "model 2"), []string{"model 3", "model 4"},
		},
		"what a race left out": {"{fault: reset, on: read}", "", struckAt(true, order), []string{token}},
		"failures that may hide each other": {
			"{fault: outage, on: write}", "", struckAt(true, refund, email), []string{refund, email},
		},
		"a harmless fault that was everywhere": {
			"{fault: latency, on: tool, times: forever}", "", struckAt(false, token, order, refund, email), nil,
		},
		"pinned by number": {"{fault: lose-reply, on: write, nth: 1}", "", struckAt(true, refund), nil},
		"pinned by name":   {"{fault: hang, on: tool}, {fault: kill, tool: POST /emails}", "", struckAt(true, token), nil},
		"another scenario's own place": {
			"{fault: lose-reply, on: write}", "{fault: lose-reply, on: write, nth: 3}", struckAt(true, refund), nil,
		},
		"another scenario's placements": {
			"{fault: hang, on: tool}", "{fault: hang, on: write}", struckAt(true, token), []string{order},
		},
		"another form of the fault": {
			"{fault: lose-reply, on: write}", "{fault: lose-reply, how: silence}", struckAt(true, refund), []string{email},
		},
		"a place that the other may miss in a race": {
			"{fault: reset, on: read}", "{fault: reset, on: read, nth: 2}", struckAt(true, token), []string{order},
		},
		"one provider of an agent that has no other": {
			"{fault: quota, one_provider: true}", "{fault: quota}", struckAt(true, "model 1"), nil,
		},
	} {
		list := []*Scenario{scenarioOf(t, c.faults), scenarioOf(t, c.beside)}
		if diff := cmp.Diff(c.want, restOf(shop(), c.taken, list...)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAPlacementMovesTheFaultsThatStrikeTogether(t *testing.T) {
	s := scenarioOf(t, "{fault: latency, on: write}, {fault: kill, on: write}, {fault: hang, on: write, then: true}")
	cover := NewCover(shop())
	cover.Add(s)
	want := slices.Clone(s.Faults)
	want[0].Step, want[1].Step = "POST /emails", "POST /emails"
	rest := cover.Rest(s, struckAt(true, "POST /refunds"))
	if len(rest) != 1 || !slices.Equal(rest[0].Faults, want) || s.Faults[0].Step != "" {
		t.Errorf("got %+v, from %+v", rest, s)
	}
}

func TestPlacementsGrowWithEndpointsNotSteps(t *testing.T) {
	word := func(n int) string { return string([]byte{'a' + byte(n/26), 'a' + byte(n%26)}) }
	runs := func(rounds int) (count int) {
		s := new(story)
		for n := range rounds {
			file := "src" + strings.Repeat("/"+word(n), 1+n%3)
			s.asks(event.AimRead, "read", `{"path":"`+file+`"}`).calls(event.Read, "GET /files/"+file)
			s.passes(event.Point{Site: event.CheckpointWrite, Name: fmt.Sprint("checkpoint ", n)})
			s.asks(event.AimWrite, "notify", "{}")
			for user := range 6 {
				s.calls(event.Write, "POST /users/"+word(6*n+user)+"/notes")
			}
			s.passes(event.Point{Site: event.EffectCommit, Name: fmt.Sprintf("commit out/%d.txt", n), File: "a file"})
		}
		cover := NewCover(s.ends())
		for _, scenario := range Builtin() {
			if cover.subject.Lacks(scenario) == "" {
				cover.Add(scenario)
				count += len(cover.Rest(scenario, new(Path)))
			}
		}
		return count
	}
	if short, long := runs(4), runs(100); short != long || short == 0 {
		t.Errorf("%d placements for 4 rounds, and %d for 100", short, long)
	}
}

func TestEndpointsThatLookAlikeStayApart(t *testing.T) {
	s := new(story)
	var want []string
	for _, name := range strings.Fields("charges refunds payouts disputes invoices coupons prices customers") {
		s.asks(event.AimWrite, name, "{}").calls(event.Write, "POST /v1/"+name)
		want = append(want, "POST /v1/"+name)
	}
	s.passes(event.Point{Site: event.EffectCommit, Name: "commit t1"}, event.Point{Site: event.EffectCommit, Name: "commit t2"})
	subject := s.ends()
	got := slices.Concat(restOf(subject, new(Path), &Scenario{Faults: []fault.Rule{{Fault: "lose-reply"}}}),
		restOf(subject, new(Path), scenarioOf(t, "{fault: kill, on: commit}")))
	if diff := cmp.Diff(append(want, "commit t1", "commit t2"), got); diff != "" {
		t.Error(diff)
	}
}

func TestARunThatAnEarlierScenarioMakesIsNotMadeAgain(t *testing.T) {
	cover := NewCover(new(story).asks(event.AimWrite, "refund", "{}").calls(event.Write, "POST /refunds").ends())
	builtin := func(role fault.Role) *Scenario { return &Scenario{Faults: []fault.Rule{{Fault: "hang", On: role}}} }
	if cover.Add(builtin(fault.OnWrite)) != nil || cover.Add(builtin(fault.OnModel)) != nil {
		t.Error("a run at another place is taken for known")
	}
	again := builtin(fault.OnTool)
	if known := cover.Add(again); known == nil || len(cover.Rest(again, known)) > 0 {
		t.Error("the only tool call is hung twice")
	}
	if cover.Add(scenarioOf(t, "{fault: hang, on: write}")) != nil {
		t.Error("a user's own scenario is left out")
	}
}

func TestAFalseClaimIsTriedInTheFirstThreeTurns(t *testing.T) {
	chat := new(story)
	for turn := 1; turn <= 5; turn++ {
		for _, write := range []string{"POST /refunds", "POST /emails"} {
			chat.asks(event.AimWrite, "write", "{}")
			chat.events[len(chat.events)-2].Request.Turn = turn
			chat.calls(event.Write, fmt.Sprint(write, " #", turn))
		}
	}
	got := restOf(chat.ends(), struckAt(false, "model 1"), scenarioOf(t, "{fault: done-early}"))
	if diff := cmp.Diff([]string{"model 2", "model 3", "model 5"}, got); diff != "" {
		t.Error(diff)
	}
}
