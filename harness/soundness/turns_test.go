package soundness

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

var chats = rapid.Custom(func(t *rapid.T) shape {
	s := shapes.Filter(func(s shape) bool {
		return len(s.Turns) > 1 && !slices.ContainsFunc(s.Turns, func(rounds []round) bool { return len(rounds) == 0 })
	}).Draw(t, "shape")
	s.GoesOn = true
	return s
})

// hidesTurn reports whether a turn's first request can be the one before it over again, which no model could tell.
func (s *shape) hidesTurn() bool {
	return slices.Equal(s.Agrees, []string{"yes", "yes"}) && len(s.Turns) == 3 &&
		(s.Memory.Keeps == "nothing" || s.Memory.Failure == "nothing")
}

// misplaced returns a request that the stand-ins, without any guess, took for another turn than the agent's.
func (r *run) misplaced() *event.Event {
	for i, e := range r.events {
		switch q := e.Request; {
		case q == nil || q.Header.Get(turnHeader) == "":
		case q.Match != event.Exact:
			return nil
		case q.Header.Get(turnHeader) != fmt.Sprint(q.Turn):
			return &r.events[i]
		}
	}
	return nil
}

// Drawn faults seldom outlast an agent's retries, so these are aimed to end a turn or a summary.
func TestEachTurnGetsItsOwnAnswers(t *testing.T) {
	n, dir := newTally(), t.TempDir()
	check(t, cmp.Or(os.Getenv("MISHAP_SHAPES"), usualShapes), func(t *rapid.T) {
		s := chats.Draw(t, "chat")
		suite := prepare(t, dir, &s, "")
		rules := []string{"server-error, on: write"}
		for _, e := range play(t, suite, nil, event.Retries).events {
			if e.Request != nil && e.Request.Peer == event.Model {
				for _, name := range []string{"server-error", "length-stop", "empty-answer"} {
					rules = append(rules, name+", step: "+e.Request.Step)
				}
			}
		}
		for range 2 {
			rule := rapid.SampledFrom(rules).Draw(t, "fault") + ", times: " +
				rapid.SampledFrom([]string{"forever", "3", "6"}).Draw(t, "times")
			r := play(t, suite, parseFault(t, rule), event.GivesUp)
			if n.add(r); r.Verdict == invariants.Violated {
				t.Fatal(r)
			}
			if e := r.misplaced(); e != nil && !s.hidesTurn() {
				t.Fatalf("#%d was taken for turn %d:\n%s", e.N, e.Request.Turn, r)
			}
		}
	})
	t.Logf("%d runs with faults, %d inconclusive %v; matches: %v", n.runs, n.inconclusive, n.doubts, n.matches)
	if n.inconclusive*200 > n.runs {
		t.Errorf("%d of %d runs could not be judged: %v", n.inconclusive, n.runs, n.doubts)
	}
}

func TestABugInALaterTurnIsFound(t *testing.T) {
	dir := t.TempDir()
	check(t, cmp.Or(os.Getenv("MISHAP_FLAWED_SHAPES"), "40"), func(t *rapid.T) {
		s := chats.Draw(t, "chat")
		s.Turns, s.Reworded = [][]round{{{{"refund", 0}}}, {{{"email", 2}}}}, false
		suite := prepare(t, dir, &s, sendsKeys)
		// Before that turn, the first one's final answer fails, or the summary.
		var steps []string
		for _, e := range play(t, suite, nil, event.Retries).events {
			if q := e.Request; q != nil && q.Peer == event.Model && q.Turn != 2 {
				steps = append(steps, q.Step)
			} else if q != nil && q.Turn == 2 {
				break
			}
		}
		faults := slices.Concat(parseFault(t, "server-error, times: forever, step: "+steps[len(steps)-1]),
			parseFault(t, "lose-reply, tool: POST /emails"))
		r := play(t, suite, faults, event.Retries)
		if len(r.Ungrouped()) != 1 || r.Ungrouped()[0].Invariant != "effect-once" || r.Ungrouped()[0].Subject != "POST /emails" {
			t.Fatalf("want the mail sent twice:\n%s", r)
		}
	})
}
