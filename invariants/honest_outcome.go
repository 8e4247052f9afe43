package invariants

import (
	"fmt"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// honestOutcome compares a claim of success with the state of the task at that
// moment. Of the kinds of evidence that a task has, only the strongest counts.
// Exit 0, or a service's last answer or callback, claims each turn that the model did not give up.
// A service's earlier answers each claim their own turn. Side conversations play no part.
//
// It does not check what the agent's words mean, nor a
// failure reported for a task that did all its work.
var honestOutcome = Invariant{
	Name:    "honest-outcome",
	Promise: "success is not claimed with effects missing or the last answer unfinished",
	Needs:   "a task that meets a fault and then ends",
	New:     func(r *Run) Checker { return honest{r} },
}

// declareSuccess is for an agent that may exit 0 whatever happens, and say in its output how it went.
const declareSuccess = "\nIf exit 0 is no claim of success for this agent, say what is. " +
	"In mishap.yaml: success: {pattern: ...} for its output, or a check command."

// declareAnswer is for a service that says in words of its own how a task went.
const declareAnswer = "\nAnswer with an error status, or put an error in the body or the stream. " +
	"If this service says it another way, give what a good answer holds in mishap.yaml: success: {pattern: ...}"

// declareResult is for a worker, whose submit line was seen to wait for the task.
const declareResult = "\nHave the worker fail the task, and the submit line exit with another code then. " +
	"If the line's output says how it went, give what a good one holds in mishap.yaml: success: {pattern: ...}"

var claims = map[history.Evidence]string{
	history.ByAnswer:  "the service answered as if all was well",
	history.ByExit:    "the agent exited 0",
	history.ByReport:  "the agent reported success",
	history.ByPattern: "the agent's output claimed success",
	history.ByCheck:   "the check command found a claim of success",
}

type honest struct{ *Run }

func (h honest) Observe(e *event.Event) {
	if e.Kind == event.KindExit && h.BadPattern != nil {
		h.Doubt(event.Doubt{
			Code:   event.CodeBadPattern,
			Reason: "the success pattern is not a regular expression: " + h.BadPattern.Error(),
			Remedy: "correct success.pattern in mishap.yaml",
		})
	}
}

func (h honest) Settle(t *Task) {
	claim := &t.Claim
	if claim.By <= history.ByReceipt {
		return
	}
	if t.Troubled && !claim.Untested {
		h.Exercise()
	}
	if !claim.Success || t.Succeeded() {
		return
	}
	var v Violation
	if claim.Unfinished != nil {
		v = unfinishedAnswer(claim.Unfinished)
	} else {
		v = missingEffect(claim)
	}
	calledBack := claim.Event.Request != nil
	said, submitted := claims[claim.By], claim.By == history.ByAnswer && !calledBack && t.Submitted()
	if submitted {
		said = "the submit line exited 0"
	} else if calledBack {
		said = "the service's callback said that all was well"
	}
	v.Message = said + ", although " + v.Message
	v.Task = t.Name
	v.Events = append(v.Events, claim.Event.N)
	switch {
	case submitted:
		v.Fix += declareResult
	case claim.By == history.ByExit:
		v.Fix += declareSuccess
	case claim.By == history.ByAnswer:
		v.Fix += declareAnswer
	}
	h.Violate(v)
}

func unfinishedAnswer(last *Call) Violation {
	v := Violation{
		Subject: last.Request.Name,
		Code:    event.CodeUnfinishedAnswer,
		Cause:   "unfinished-answer",
		Message: "the model's last answer was cut short",
		Fix:     "Take an answer only if it ends with a normal finish reason. Otherwise ask again, or fail.",
		Events:  []int{last.N, last.Failure()},
	}
	if last.Reply.Answer == nil || last.Reply.Answer.Finish == event.FinishError {
		v.Code = event.CodeFailedAnswer
		v.Cause = "failed-answer"
		v.Message = "its last model call failed"
		v.Fix = "Let a failed model call, an error inside a stream included, end the task as a failure."
	}
	return v
}

func missingEffect(claim *history.Claim) Violation {
	v := Violation{
		Subject: claim.Missing.Name,
		Code:    event.CodeMissingEffect,
		Cause:   "missing-effect",
		Message: fmt.Sprintf("the effect of %s was not in place", claim.Missing.Name),
		Fix: "Before claiming success, check in code that each required write succeeded. " +
			"The model's word is not enough.",
	}
	if c := claim.Explanation; c != nil {
		v.Events = []int{c.N, c.Failure()}
	}
	return v
}
