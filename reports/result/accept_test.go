package result

import (
	"testing"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

func duplicate(order int, code event.Code) Run {
	return violatingRun(order, invariants.Violation{
		Invariant: "effect-once", Code: code, Subject: "POST /refunds", Cause: "retry",
	})
}

func TestAcceptingOneDiagnosisLeavesTheOther(t *testing.T) {
	for _, test := range []struct {
		entry Accept
		left  int
	}{
		{Accept{Code: event.CodeNoKey}, 1},
		{Accept{Code: event.CodeNoKey, Subject: "POST /refunds", Cause: "retry"}, 1},
		{Accept{Code: event.CodeNoKey, Subject: "POST /emails"}, 2},
		{Accept{Code: event.CodeStillBusy}, 2},
		{Accept{Doubt: "e"}, 2},
		{Accept{Invariant: "effect-once", Cause: "retry"}, 0},
	} {
		r := finished([]Accept{test.entry}, duplicate(1, event.CodeNoKey), duplicate(2, event.CodeKeyPerAttempt))
		if len(r.Violations) != test.left {
			t.Errorf("%+v leaves %d findings, want %d", test.entry, len(r.Violations), test.left)
		}
	}
}

func TestARunNeedsEachOfItsDoubtsAccepted(t *testing.T) {
	run := doubtfulRun(1, "the recording has no answer")
	run.Judgement.Doubts = append(run.Judgement.Doubts, event.Doubt{
		Code: event.CodeStillBusy, Reason: "the agent was still busy",
	})
	unrecorded := Accept{Code: event.CodeUnrecordedCall, Subject: "GET /refunds"}
	for _, test := range []struct {
		accept []Accept
		want   invariants.Verdict
	}{
		{[]Accept{unrecorded}, invariants.Inconclusive},
		{
			[]Accept{{Code: event.CodeStillBusy}, {Code: event.CodeUnrecordedCall, Subject: "GET /orders"}},
			invariants.Inconclusive,
		},
		{[]Accept{unrecorded, {Code: event.CodeStillBusy}}, invariants.Held},
		{[]Accept{unrecorded, {Doubt: "still busy"}}, invariants.Held},
	} {
		if got := finished(test.accept, heldRun(0), run).Verdict; got != test.want {
			t.Errorf("%+v: got %s, want %s", test.accept, got, test.want)
		}
	}
}

func TestAnotherDiagnosisIsNoFix(t *testing.T) {
	for _, before := range []event.Code{event.CodeNoKey, ""} { // a saved result may have no codes
		now := finished(nil, duplicate(1, event.CodeKeyPerAttempt))
		now.Compare(finished(nil, duplicate(1, before)))
		if c := now.Comparison; len(c.Unchanged) != 1 || len(c.Fixed)+len(c.New) > 0 {
			t.Errorf("after %q: got %+v", before, c)
		}
	}
}

func TestAnEntryIsStaleOnlyIfSomeRunWasJudged(t *testing.T) {
	accept := []Accept{{Code: event.CodeNoKey}}
	if r := finished(accept, doubtfulRun(0, "the baseline failed")); len(r.Stale) > 0 {
		t.Errorf("with no run judged, %+v is stale", r.Stale)
	}
	if r := finished(accept, heldRun(0)); len(r.Stale) != 1 {
		t.Error("after a sound run, the entry is not stale")
	}
}
