package invariants

import (
	"cmp"
	"fmt"

	"github.com/mishap-dev/mishap/tape/event"
)

const (
	defaultAttempts = 10
	// retryBurst is how many retries beyond the declared share any stretch of a
	// run may have. It also keeps the share from applying to a small run.
	retryBurst = 50
)

// retryBudget bounds the attempts at one call, and the share of retries in
// every stretch of the run, so that a calm hour cannot hide a storm.
//
// It does not count a tool call that the model issues again, which is a step,
// nor attempts before a restart.
var retryBudget = Invariant{
	Name:    "retry-budget",
	Promise: "attempts at one call are bounded, and so is the share of retries under load",
	Needs:   "a call that fails",
	New:     func(r *Run) Checker { return &retries{Run: r} },
}

type retries struct {
	*Run
	// The stretch, ending now, in which retries exceed their share the most.
	since          int
	calls, retries int
}

func (r *retries) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindReply && r.Current.Call.Failed() && e.Reply.End != event.Severed:
		r.Exercise()
	case e.Kind == event.KindRequest:
		r.attempts(r.Current.Call)
		r.share(r.Current.Call)
	}
}

func (r *retries) attempts(c *Call) {
	limit := cmp.Or(r.Header.Rules.Limits.Attempts, defaultAttempts)
	if c.Attempt != limit+1 {
		return
	}
	first := c.FirstAttempt()
	r.Blame(c, Violation{
		Code:    event.CodeTooManyAttempts,
		Cause:   "attempts",
		Message: fmt.Sprintf("%s was tried more than %s", c.Label(), Times(limit)),
		Fix: "Cap the attempts, and retry in one layer only: " +
			"a loop around an SDK that also retries multiplies them.",
		Events: []int{first.N, first.Failure()},
	})
}

func (r *retries) share(c *Call) {
	share := r.Header.Rules.Limits.RetryShare
	if share == 0 {
		return
	}
	if r.calls++; r.calls == 1 {
		r.since = c.N
	}
	if c.Previous != nil {
		r.retries++
	}
	excess := float64(r.retries) - share*float64(r.calls)
	if excess > retryBurst {
		r.Blame(c, Violation{
			Subject: "retries",
			Code:    event.CodeRetryStorm,
			Cause:   "share",
			Message: fmt.Sprintf("%d of %d calls in a row were retries; the limit is %.4g%%", r.retries, r.calls,
				100*share),
			Fix: "Draw all retries from one budget that only first attempts refill, " +
				"and fail at once when it is empty.",
			Events: []int{r.since},
		})
	}
	if excess <= 0 || excess > retryBurst {
		r.calls = 0
		r.retries = 0
	}
}
