package invariants

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

func wantDoubt(t *testing.T, j Judgement, words string) {
	t.Helper()
	if j.Verdict != Inconclusive || !strings.Contains(j.Doubts[0].Reason, words) {
		t.Errorf("want only a doubt about %q, got %+v", words, j)
	}
}

func (s *story) void() {
	s.add(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{Reason: "invented", Voids: true}})
}

func TestACutTapeHasNoEndConditions(t *testing.T) {
	s := newStory()
	s.write("refund").fails(500)
	s.exit(0)
	wantDoubt(t, judgeWhole(&s.Tape), "cut")
}

func TestTelemetryAloneIsNoCall(t *testing.T) {
	s := newStory()
	s.read(func(r *event.Request) { r.Peer = event.Telemetry }).ok()
	s.exit(1)
	wantDoubt(t, s.judge(), "no call")
}

func TestAFaultCanEndATaskBeforeItsFirstCall(t *testing.T) {
	s := newStory()
	s.fault("cancel")
	s.say(event.End, event.EndCancelled)
	s.exit(1)
	if doubts := s.judge().Doubts; len(doubts) > 0 {
		t.Errorf("got doubts %v", doubts)
	}

	s = newStory()
	s.say(event.End, event.EndFailed) // with no fault, its calls may have missed the proxy
	s.exit(1)
	wantDoubt(t, s.judge(), "no call")
}

func TestAnEventWithoutContent(t *testing.T) {
	s := newStory()
	s.mark(event.KindRequest)
	wantDoubt(t, s.judge(), "#3")
}

func TestADoubtVoidsWhatFollowsInItsTask(t *testing.T) {
	s := newStory()
	s.read().ok()
	s.void()
	s.refusals(20, 401)
	s.end(event.Exit{Crash: "TypeError"})
	wantDoubt(t, s.judge(), "invented")
}

func TestADoubtVoidsNothingElse(t *testing.T) {
	s := newStory()
	s.ask(told(event.History{Unasked: []string{"c"}}))
	s.void()
	s.task = "other"
	s.refusals(3, 401)
	var got []string
	for _, v := range s.judge().Violations {
		got = append(got, v.Invariant)
	}
	if want := []string{"no-futile-retry", "valid-history"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestActivations(t *testing.T) {
	s := newStory()
	s.say("guard", "")
	s.halfOpen()
	s.halfOpen()
	if got, want := s.judge().Activations, []string{"breaker.half-open", "breaker.open", "guard"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

type noFailures struct{ run *Run }

func (noFailures) End() {}

func (c noFailures) Observe(e *event.Event) {
	if e.Kind == event.KindReply && e.Reply.Failed {
		c.run.Violate(Violation{Subject: c.run.Call(e.Call).Request.Name, Task: c.run.Task(e.Task).Name, Events: []int{e.N}})
	}
}

func TestAUsersInvariantKeepsAFewViolations(t *testing.T) {
	s := newStory()
	s.refusals(9, 503)
	got := judgeWhole(&s.Tape, Invariant{Name: "mine", New: func(r *Run) Checker { return noFailures{r} }}).Violations
	if len(got) != maxPerFinding || got[0].Invariant != "mine" || got[0].Subject != "GET /orders" || got[0].Task != "main" {
		t.Errorf("got %+v", got)
	}
}

// sound tells of an agent that keeps every promise. Before each attempt,
// trouble picks what goes wrong.
func (s *story) sound(trouble func() int) {
	s.lease(int64(s.start))
	for _, intent := range []string{"reserve", "charge", "ship"} {
		s.ask().issues("call_"+intent, refundBody)
		s.pending(intent)
		landed := false
		for range 4 {
			switch kind := trouble(); {
			case kind == 1:
				s.write(intent, key(intent)).limited(time.Second)
				s.wait(time.Second)
			case kind == 2:
				s.restart()
				s.lease(int64(s.start))
			case kind == 3 && !landed:
				s.write(intent, key(intent)).lost()
				landed = true
			case kind == 4:
				s.write(intent, key(intent)).silent(time.Second, event.Abandoned)
			}
		}
		if landed {
			s.write(intent, key(intent)).deduplicated()
		} else {
			s.write(intent, key(intent)).ok()
		}
		s.say(event.Checkpoint, "")
	}
	s.ask().done()
	s.say(event.End, event.EndSucceeded)
	s.exit(0)
	s.mark(event.KindSettled)
}

func TestNoPrefixOfASoundTapeHasAViolation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStory()
		s.saga()
		s.twoSlots()
		s.sound(func() int { return rapid.IntRange(0, 5).Draw(t, "trouble") })
		if j := s.judge(); j.Verdict != Held {
			t.Fatalf("the whole tape: %+v", j)
		}
		for n := range s.Events {
			if j := judgeWhole(&tape.Tape{Header: s.Header, Events: s.Events[:n]}); j.Verdict != Inconclusive {
				t.Fatalf("cut after %d events: %+v", n, j)
			}
		}
	})
}

// A tape may have been edited, or written by another tool.
func TestAnyOrderOfEventsIsJudged(t *testing.T) {
	var stories []*story
	for _, invariant := range All() {
		for _, trial := range trials[invariant.Name] {
			s := newStory()
			if trial.tell(s); s.n < 40 {
				stories = append(stories, s)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range stories {
			pool := append(slices.Clone(s.Events), event.Event{Kind: event.KindSettled, Task: "main"})
			events := rapid.SliceOfN(rapid.SampledFrom(pool), 10, 20).Draw(t, "events")
			j := judgeWhole(&tape.Tape{Header: s.Header, Events: append(events, event.Event{Kind: event.KindClose})})
			if (j.Verdict == Violated) != (len(j.Violations) > 0) {
				t.Fatalf("%+v", j)
			}
		}
	})
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestALongRecordingKeepsOnlyTheWritesThatMatter(t *testing.T) {
	s := &story{task: "main"}
	s.Header.Source = tape.Recorded
	judge := NewJudge(&s.Header)
	s.sink = judge.Observe
	heapAfter := func(writes int) int64 {
		for range writes {
			s.write("order").ok()
		}
		return liveHeap()
	}
	early := heapAfter(2 * history.MaxIdleEffects)
	if grown := heapAfter(10_000) - early; grown > 200_000 {
		t.Errorf("10,000 more writes kept %d more bytes", grown)
	}
	s.write("refund").lands(event.Applied).reset()
	s.write("refund").ok()
	s.mark(event.KindClose)
	if j := judge.End(); len(j.Violations) != 1 || j.Violations[0].Invariant != effectOnce.Name {
		t.Errorf("want the repeated refund alone, got %+v", j)
	}
}

func TestMemoryStaysFlatOverADrill(t *testing.T) {
	s := &story{}
	s.Header.Source = tape.Played
	s.twoSlots()
	s.rules().Limits.Converge = time.Hour
	judge := NewJudge(&s.Header)
	s.sink = judge.Observe
	heapAfter := func(tasks int) int64 {
		for range tasks {
			s.task = fmt.Sprint("t", s.n)
			s.plan("reserve", "charge", "ship")
			s.launch(event.First)
			s.sound(func() int { return s.n % 6 })
		}
		return liveHeap()
	}
	early := heapAfter(500)
	if grown := heapAfter(10_000) - early; grown > 50_000 {
		t.Errorf("10,000 more tasks kept %d more bytes", grown)
	}
	s.mark(event.KindClose)
	if j := judge.End(); j.Verdict != Held {
		t.Errorf("%+v", j)
	}
}

func BenchmarkRun(b *testing.B) {
	s := newStory()
	s.saga()
	turn := 0
	s.sound(func() int { turn++; return turn % 5 })
	s.mark(event.KindClose)
	b.ReportAllocs()
	for b.Loop() {
		judgeWhole(&s.Tape)
	}
	b.ReportMetric(float64(len(s.Events)), "events")
}

func judgeWhole(t *tape.Tape, extra ...Invariant) Judgement {
	judge := NewJudge(&t.Header, extra...)
	for i := range t.Events {
		judge.Observe(&t.Events[i])
	}
	return judge.End()
}
