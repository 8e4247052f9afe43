package result

import (
	"fmt"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

var sampleInvariants = []invariants.Invariant{
	{Name: "effect-once", Promise: "one intent has at most one effect"},
	{Name: "terminates", Promise: "the agent does not wait on a silent peer for ever"},
	{Name: "retry-after", Promise: "a demanded wait is kept"},
	{Name: "fenced", Promise: "a worker that lost its lease changes nothing", Needs: "lease events"},
}

func heldRun(order int) Run {
	faults, steps := []string{"reset", "lose-reply", "hang", "rate-limit"}, []string{"model 1", "POST /refunds", "model 2"}
	return Run{
		Order: int64(order), Case: "refund", Scenario: fmt.Sprintf("S%03d", order), Faults: []string{faults[order%4]},
		Step: steps[order/4%3],
		Judgement: invariants.Judgement{
			Verdict: invariants.Held, Exercised: []string{"effect-once", "terminates"}, Activations: []string{"retry"},
		},
	}
}

func violatingRun(order int, violation invariants.Violation) Run {
	run := heldRun(order)
	run.Judgement.Verdict, run.Judgement.Violations = invariants.Violated, []invariants.Violation{violation}
	return run
}

func doubtfulRun(order int, reasons ...string) Run {
	run := heldRun(order)
	run.Judgement.Verdict = invariants.Inconclusive
	for _, reason := range reasons {
		run.Judgement.Doubts = append(run.Judgement.Doubts, event.Doubt{
			Code: event.CodeUnrecordedCall, Subject: "GET /refunds",
			Reason: reason, Remedy: "Give the call an answer in mishap.yaml.",
		})
	}
	return run
}

func finished(accept []Accept, runs ...Run) *Result {
	r := New("sweep", "node agent.mjs", sampleInvariants, []string{"retry", "breaker.open"})
	for _, run := range runs {
		r.Add(run)
	}
	r.Finish(accept, 840*time.Millisecond)
	return r
}
