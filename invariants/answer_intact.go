package invariants

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// answerIntact compares what the model said with what the user got: a command's standard
// output, or a service's answer. It demands only what the good run shows this agent to do.
//
// It does not check an output that reports a failure, nor one in which the agent says something of
// its own in the answer's place. A last answer that was cut, and taken for whole, is honest-outcome's.
var answerIntact = Invariant{
	Name:    "answer-intact",
	Promise: "what the user gets is what the model said: whole, once and ungarbled",
	Needs:   "a fault, and then a success whose output shows the model's answer",
	New:     func(r *Run) Checker { return &relayed{Run: r} },
}

// keptAnswers bounds the memory of a long task. Only the end of its output is on the tape.
const keptAnswers = 64

type relayed struct {
	*Run
	good *goodOutputs // made when first needed
}

// spoken is what the model has said in a task.
type spoken struct {
	calls []*Call // that brought any part of an answer
	// since is the last event at which a service was asked anew, or its caller stopped listening.
	since int
	// crowded means that the caller has sent a request beside the one that is being answered.
	crowded bool
	found   []Violation
}

func (a *relayed) Observe(e *event.Event) {
	t := a.Current.Task
	if t == nil {
		return
	}
	said := Note[spoken](a.Run, t)
	switch {
	case e.Kind == event.KindReply && e.Reply.Answer != nil && a.Current.Call.Request.Aside == "":
		said.calls = append(said.calls[max(0, len(said.calls)-keptAnswers):], a.Current.Call)
	case e.Kind == event.KindDelivery && e.Delivery.Beside:
		said.crowded = true
	case e.Kind == event.KindDelivery && e.Delivery.Asks():
		said.since, said.crowded = e.N, false
	case e.Kind == event.KindClaim && e.Claim.Answer != nil && !e.Claim.Beside:
		if e.Claim.State == event.ClaimFailed || e.Claim.Forgone != "" {
			said.since = e.N
		} else if e.Claim.State == event.ClaimSucceeded && !said.crowded {
			a.compare(e, said, func(c *Call) bool { return c.N > said.since })
		}
	case e.Kind == event.KindExit && t.Asked == nil && e.Exit.Code == 0 && e.Exit.Stop == "":
		if len(slices.Collect(a.Current.Process.Tasks())) == 1 && !a.Current.Process.Frozen {
			a.compare(e, said, func(c *Call) bool { return c.Start == e.Start })
		}
	}
}

// Settle waits for the stronger evidence, such as a check command's, that the agent owned up to a failure.
func (a *relayed) Settle(t *Task) {
	if t.Claim.By <= history.ByExit || t.Claim.Success {
		for _, v := range Note[spoken](a.Run, t).found {
			a.Violate(v)
		}
	}
}

// compare judges one output by the answers that were given for it.
func (a *relayed) compare(e *event.Event, said *spoken, isForIt func(*Call) bool) {
	calls := slices.DeleteFunc(slices.Clone(said.calls), func(c *Call) bool { return !isForIt(c) })
	if !a.Current.Task.Troubled || len(calls) == 0 {
		return
	}
	if a.good == nil {
		a.good = goodOutputsOf(a.Header.Recording)
	}
	got := a.good.read(e, said.calls)
	for i, c := range calls {
		if !isWhole(c) {
			continue
		}
		text := c.Reply.Answer.Text
		if got.count(text) > 0 || got.isDue(text) {
			a.Exercise()
		}
		v := doubled(got, calls, i)
		isLater := func(later *Call) bool { return later.Request.Turn == c.Request.Turn }
		if v == nil && len(c.Reply.Answer.Calls) == 0 && !slices.ContainsFunc(calls[i+1:], isLater) {
			v = spoiledAnswer(got, said.calls, c)
		}
		if v != nil && len(said.found) < keptAnswers {
			v.Task, v.Subject, v.Events = c.Task.Name, c.Request.Name, append(v.Events, c.N, e.N)
			said.found = append(said.found, *v)
		}
	}
}

func isWhole(c *Call) bool { return c.Answered() && c.Reply.Answer.Finish == event.FinishStop }

// doubled looks for the text of another attempt right before that of a whole answer.
func doubled(got *output, calls []*Call, i int) *Violation {
	c, text := calls[i], calls[i].Reply.Answer.Text
	v := &Violation{
		Code: event.CodeAnswerDoubled, Cause: "doubled",
		Fix: "Begin each attempt with an empty text. Once a part has gone out to the user, fail instead of " +
			"asking again, or first tell the user that the answer starts over.",
	}
	for _, attempt := range calls[:i] {
		if isWhole(attempt) {
			continue
		}
		if got.runsInto(attempt.Reply.Answer.Text, text) && !c.Continues(attempt) {
			v.Message = fmt.Sprintf("the user got %s from an attempt that broke off, and then the answer from its start",
				Quote(attempt.Reply.Answer.Text))
			v.Events = []int{attempt.N, attempt.Failure()}
			return v
		}
	}
	// A model that was made to say it early, or says it at two steps, has said it twice.
	saidTwice := slices.ContainsFunc(calls, func(other *Call) bool {
		return other != c && isWhole(other) && other.Reply.Answer.Text == text && (other.Fault+c.Fault != 0 ||
			other.Request.Step != c.Request.Step || c.Continues(other) || other.Continues(c))
	})
	if !saidTwice && len(c.Reply.Answer.Calls) == 0 && got.isDue(text) && got.repeats(text) {
		v.Message = "the user got the model's answer twice in a row"
		return v
	}
	return nil
}

// spoiledAnswer says what became of a turn's last answer, unless the user got it.
func spoiledAnswer(got *output, all []*Call, c *Call) *Violation {
	text := c.Reply.Answer.Text
	if got.isDue(text) && got.garbles(text) {
		return &Violation{
			Code: event.CodeAnswerGarbled, Cause: "garbled", Events: []int{c.Fault},
			Message: "the user got the model's answer with broken characters in it",
			Fix:     DecodeAsStream,
		}
	}
	if got.count(text) > 0 || got.interleaves(text) || got.excused() {
		return nil
	}
	for _, earlier := range all {
		if earlier.Request.Turn < c.Request.Turn && isWhole(earlier) && got.bringsBack(earlier.Reply.Answer.Text, all) {
			return &Violation{
				Code: event.CodeAnswerStale, Cause: "stale", Events: []int{earlier.N, c.Fault},
				Message: fmt.Sprintf("the user got an earlier turn's answer, %s, in place of this turn's",
					Quote(earlier.Reply.Answer.Text)),
				Fix: "Take the answer from this turn's last model call, not from the last text in the history. " +
					"If there is none, say that the turn failed.",
			}
		}
	}
	if !got.isDue(text) {
		return nil
	}
	v := &Violation{
		Code: event.CodeAnswerLost, Cause: "lost", Events: []int{c.Fault},
		Message: fmt.Sprintf("the model said %s, and the user got only pieces of it, or none", Quote(text)),
		Fix: "Pass on the attempt that finished, also after a retry or a fallback. " +
			"Keep the rest of a packet for the next one: an event may come in several.",
	}
	if failed := cmp.Or(c.Previous, c.Task.LastFailed); c.Fault == 0 && failed != nil {
		v.Events = []int{failed.N, failed.Failure()}
	}
	return v
}
