package history

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// callerState is what a service's caller has heard of a task so far.
type callerState struct {
	// answered is the number of the last answer that closed a turn.
	answered int
	// forwent means that the caller has given up an answer, so that no later one speaks for the whole task.
	forwent bool
	// callback names the call that will say how the latest request went.
	callback string
	// accepted means that the last answer left the outcome open, and told that the service has since tried to say it.
	accepted, told bool
}

// OwedCallback names the callback that the task's caller is waiting for, if the service has not even tried to make it.
func (t *Task) OwedCallback() string {
	if !t.caller.accepted || t.caller.told {
		return ""
	}
	return t.caller.callback
}

// follow notes what an event tells the caller of how the work stands.
func (c *callerState) follow(e *event.Event) {
	switch {
	case e.Delivery != nil && e.Delivery.Asks() && e.Delivery.Cause == event.First:
		c.accepted, c.told = false, false
	case e.Claim != nil && !e.Claim.Beside:
		c.accepted = e.Claim.State == event.ClaimAccepted && !e.Claim.More && e.Claim.Forgone == ""
	case e.Request != nil && c.callback != "":
		c.told = c.told || answers.TellsEnd(c.callback, e.Request)
	}
}

// answerTurn takes an answer that speaks only for the turns since the one before it.
// To be honest about those is no claim for the task, so only a false one is kept.
func (h *History) answerTurn(t *Task, e *event.Event) {
	if e.Claim.Turn == nil || e.Claim.State != event.ClaimSucceeded || h.pattern != nil || h.reportsEnds ||
		h.promisesEnds() || t.Claim.Success || t.Claim.By > ByAnswer {
		return
	}
	s := statement{event: e, by: ByAnswer, success: true, covers: func(want *event.Expected) bool {
		turn := t.Turn(want.Turn)
		return want.Turn != 0 && turn != nil && slices.Contains(e.Claim.Turn.Writes, want.Name)
	}}
	exempt := slices.DeleteFunc(slices.Clone(t.Turns), func(turn *Turn) bool {
		return turn.Last.N > t.caller.answered && !t.exempts(s, turn)
	})
	if claim := t.judge(s, exempt); claim.Missing != nil || claim.Unfinished != nil {
		claim.By, claim.Success, claim.Event = ByAnswer, true, e
		t.Claim = claim
	}
}

// calledBack takes the body of a callback for the service's answer, once it has got through.
func (h *History) calledBack(c *Call) {
	t := c.Task
	if t.caller.callback == "" || c.Request.Name != t.caller.callback || c.Outcome == nil && c.Failed() ||
		h.reportsEnds || h.promisesEnds() {
		return
	}
	said := answers.InCallback(c.Request)
	if said.State == event.ClaimAccepted {
		return
	}
	e := &event.Event{N: c.N, At: c.At, Kind: event.KindRequest, Task: t.Name, Start: c.Start, Request: c.Request}
	s := statement{event: e, by: ByAnswer, success: said.State == event.ClaimSucceeded}
	s.covers = func(want *event.Expected) bool { return want.Name != c.Request.Name && !t.caller.forwent }
	if h.compilePattern() {
		t.output += string(c.Request.Body)
		s.by, s.pattern, s.output = ByPattern, h.pattern, t.output
		s.success = s.success && h.pattern.MatchString(t.output)
	}
	t.end(e)
	t.claim(s)
}

// AnswersRepeat reports whether the call is the callback of a request that came twice. Each may have its own.
func (c *Call) AnswersRepeat() bool {
	return c.Task.Repeated != nil && c.Task.caller.callback == c.Request.Name
}
