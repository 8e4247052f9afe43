package invariants

import (
	"fmt"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// polls is how a caller's asking after a job stands.
type polls struct {
	open    *event.Event // the poll that has no answer yet
	pending *event.Event // the last answer, if it says that the work goes on
}

func (w *waiting) followPolls(e *event.Event) {
	t := w.Current.Task
	if t == nil || t.Asked == nil {
		return
	}
	switch {
	case e.Delivery != nil && !e.Delivery.Beside:
		p := &Note[taskWaits](w.Run, t).polls
		if p.open = e; t.Asked == e {
			p.pending = nil
		}
	case e.Claim != nil && !e.Claim.Beside:
		p := &Note[taskWaits](w.Run, t).polls
		if *p = (polls{}); e.Claim.State == event.ClaimAccepted && !t.Asked.Delivery.Asks() {
			p.pending = e
		}
	}
}

// leftWaiting says what the caller of a quiet service was still waiting for at the wall.
func (w *waiting) leftWaiting(t *Task, wall *event.Event, quiet, long time.Duration) Violation {
	request := t.Asked.Delivery.Request.Method + " " + t.Asked.Delivery.Request.Path
	v := Violation{Subject: "request", Task: t.Name, Events: []int{t.Asked.N, wall.N}}
	switch p := &Note[taskWaits](w.Run, t).polls; {
	case t.OwedCallback() != "":
		v.Code, v.Cause = event.CodeNoCallback, "no-callback"
		v.Message = fmt.Sprintf("the service accepted %s, never called back with %s, and had made no call for %v",
			request, t.OwedCallback(), About(quiet))
		v.Fix = "Catch every error of the job, and call back to say that it failed. " +
			"If it rightly pauses for longer than this, give it a longer --wall."
	case p.pending != nil && (p.open == nil || wall.At-p.open.At < long):
		v.Code, v.Cause = event.CodeJobStuck, "job-stuck"
		v.Message = fmt.Sprintf("the job still said that it was running when the service had made no call for %v: "+
			"the last answer to %s was %s", About(quiet), request, QuoteAnswer(p.pending.Claim))
		v.Fix = "Catch every error of the job and mark it as failed, and do the same for a job whose worker has gone. " +
			"If it rightly pauses for longer than this, give it a longer --wall."
		v.Events = append(v.Events, p.pending.N)
	default:
		v.Code, v.Cause = event.CodeNoAnswer, "no-answer"
		v.Message = fmt.Sprintf("the service never finished answering %s, and had made no call for %v", request, About(quiet))
		v.Fix = "End the answer on every path, errors included, and give each request one deadline."
	}
	return v
}

// doubtCallback doubts a callback that was not waited for until the wall. One that was lost with its process is judged there.
func (w *waiting) doubtCallback(t *Task) {
	if callback := t.OwedCallback(); callback != "" && w.stopped < t.Asked.N {
		w.Doubt(event.Doubt{
			Code: event.CodeCallbackUnknown, Subject: callback,
			Reason: "the service accepted a task and went quiet without " + callback + ", which seems to be its callback",
			Remedy: "Call back when a task fails, too. If that call is no callback, or comes much later, accept this doubt.",
		})
	}
}
