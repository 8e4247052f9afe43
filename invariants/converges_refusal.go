package invariants

import (
	"fmt"

	"github.com/mishap-dev/mishap/tape/event"
)

// refusals holds a quiet service that turns a turn away as busy to taking it within the time to converge.
// Only a scenario's own task is sent again like that, so there is one such turn at a time.
type refusals struct {
	*Run
	first *event.Event // the first refusal of the turn that is being sent
}

func (r *refusals) observe(e *event.Event) {
	t := r.Current.Task
	if e.Claim == nil || e.Claim.Beside || t == nil || t.Asked == nil {
		return
	}
	if !e.Claim.Busy {
		if r.first != nil {
			r.Exercise()
		}
		r.first = nil
		return
	}
	if r.first == nil {
		r.first = e
	}
	request, lasted := t.Asked.Delivery.Request, e.At-r.first.At
	refused := fmt.Sprintf("with no call under way, the service refused the next turn, %s %s, with %s, "+
		"and still did %v later", request.Method, request.Path, QuoteAnswer(e.Claim), About(lasted))
	switch limit := r.Recovery.Limit(); {
	case e.Claim.More:
	case lasted >= limit:
		r.Violate(Violation{
			Subject: "conversation",
			Code:    event.CodeTurnRefused,
			Cause:   "still-busy",
			Message: fmt.Sprintf("%s; the limit is %v", refused, limit),
			Fix: "Give the conversation's lock back on every path, errors and hang-ups included, or give it a time limit. " +
				"If that is rightly longer, raise limits.converge.",
			Task:   t.Name,
			Events: []int{r.first.N, t.Asked.N, e.N},
		})
	default:
		r.Doubt(event.Doubt{
			Code:   event.CodeRecoveryUnknown,
			Reason: refused + "; its waiting could not be skipped",
			Remedy: "Set limits.converge in mishap.yaml to the time that a conversation may stay locked. " +
				"mishap then waits that long, and judges it.",
		})
	}
}
