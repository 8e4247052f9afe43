package result

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

var (
	twice = invariants.Violation{Invariant: "effect-once", Subject: "POST /refunds", Cause: "no-key", Message: "twice"}
	hangs = invariants.Violation{Invariant: "terminates", Subject: "gpt-5", Message: "hangs"}
)

func TestVerdicts(t *testing.T) {
	acceptStale := []Accept{{Doubt: "stale", Reason: "known"}}
	for name, c := range map[string]struct {
		result *Result
		exit   int
	}{
		"held":                         {finished(nil, heldRun(1)), 0},
		"no runs":                      {finished(nil), 3},
		"not finished":                 {New("run", "", nil, nil), 3},
		"a run with no verdict":        {finished(nil, Run{}), 3},
		"a doubt":                      {finished(nil, heldRun(1), doubtfulRun(2, "stale")), 3},
		"a violation outranks a doubt": {finished(nil, violatingRun(1, twice), doubtfulRun(2, "stale")), 1},
		"an accepted finding": {
			finished([]Accept{{Invariant: "effect-once", Reason: "known"}}, violatingRun(1, twice)), 0,
		},
		"accepted for another subject": {
			finished([]Accept{{Invariant: "effect-once", Subject: "POST /mail"}}, violatingRun(1, twice)), 1,
		},
		"accepted for another cause": {
			finished([]Accept{{Invariant: "effect-once", Cause: "new-key"}}, violatingRun(1, twice)), 1,
		},
		"an empty entry accepts nothing":   {finished([]Accept{{Reason: "all"}}, heldRun(1), doubtfulRun(2, "stale")), 3},
		"an accepted doubt":                {finished(acceptStale, heldRun(1), doubtfulRun(2, "the tape is stale")), 0},
		"an accepted doubt hides no other": {finished(acceptStale, heldRun(1), doubtfulRun(2, "stale", "cut")), 3},
		"every run an accepted doubt":      {finished(acceptStale, doubtfulRun(2, "stale")), 3},
	} {
		if got := c.result.ExitCode(); got != c.exit {
			t.Errorf("%s: exit %d, want %d", name, got, c.exit)
		}
	}
}

func TestFlakyFindingIsInconclusive(t *testing.T) {
	r := finished(nil, violatingRun(1, twice))
	r.Violations[0].Flaky = true
	r.Finish(nil, 0)
	if r.Verdict != invariants.Inconclusive || len(r.Violations) != 0 || len(r.Flaky) != 1 {
		t.Errorf("got %s with %d violations and %d flaky", r.Verdict, len(r.Violations), len(r.Flaky))
	}
}

func TestWhichRunStandsForAFinding(t *testing.T) {
	run := func(order int, model event.Choice, faults ...string) Run {
		run := violatingRun(order, twice)
		run.Model, run.Faults = model, faults
		run.Judgement.Violations = append(run.Judgement.Violations, twice)
		return run
	}
	r := New("sweep", "", sampleInvariants, nil)
	for i, step := range []struct {
		add   Run
		order int64
		when  string
	}{
		{run(1, event.Retries, "reset"), 1, IfModelRetries},
		{run(2, event.GivesUp, "hang", "kill"), 2, Always},
		{run(9, "", "lose-reply"), 9, Always},
		{run(4, "", "late-commit"), 4, Always},
		{run(0, event.Retries, "reset"), 4, Always},
	} {
		fresh := r.Add(step.add)
		if f := r.Violations[0]; f.Order != step.order || f.When != step.when || f.Runs != i+1 ||
			(len(fresh) == 1) != (i == 0) {
			t.Fatalf("after run %d: %d fresh, and %+v", i, len(fresh), f)
		}
	}
	if diff := cmp.Diff([]string{"late-commit", "lose-reply", "reset"}, r.Violations[0].ShownBy); diff != "" {
		t.Error(diff)
	}
}

func TestCompare(t *testing.T) {
	fenced := invariants.Violation{Invariant: "fenced", Message: "fenced"}
	early := invariants.Violation{Invariant: "retry-after", Message: "early"}
	otherCause := invariants.Violation{
		Invariant: "effect-once", Cause: "restart", Message: "its fault is now inconclusive",
	}
	before := finished(nil, violatingRun(0, twice), violatingRun(1, hangs), violatingRun(2, fenced),
		violatingRun(3, otherCause))
	now := finished(nil, heldRun(0), violatingRun(1, hangs), violatingRun(2, early), doubtfulRun(3, "stale"))
	before.Drills, now.Drills = []Drill{{Name: "D001", PeakBacklog: 5}}, []Drill{{Name: "D001", PeakBacklog: 9}}
	now.Compare(before)

	var got [][]string
	for _, findings := range [][]Finding{now.Comparison.New, now.Comparison.Unchanged, now.Comparison.Fixed,
		now.Comparison.Untested} {
		var messages []string
		for _, f := range findings {
			messages = append(messages, f.Message)
		}
		got = append(got, messages)
	}
	if diff := cmp.Diff([][]string{{"early"}, {"hangs"}, {"twice"}, {otherCause.Message, "fenced"}}, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]DrillChange{{"D001", "peak backlog", "5", "9"}}, now.Comparison.Drills); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkAdd(b *testing.B) {
	r, run := New("explore", "", sampleInvariants, nil), heldRun(1)
	b.ReportAllocs()
	for b.Loop() {
		r.Add(run)
	}
}
