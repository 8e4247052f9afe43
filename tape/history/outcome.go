package history

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// Evidence is how a claim is known.
type Evidence int

// The kinds of evidence, from the weakest to the strongest.
const (
	ByReceipt Evidence = iota + 1 // a service took the task, and what it said of that is not on the tape
	ByAnswer                      // a service's answer to its caller, or its callback
	ByExit                        // the exit code
	ByReport                      // an end report
	ByPattern                     // the success pattern, in the agent's output
	ByCheck                       // the user's check command
)

// A Claim is what the agent said of a task, by the strongest evidence so far.
// Once that has shown success, more of the same changes nothing.
type Claim struct {
	By      Evidence // 0 if the agent has said nothing
	Success bool
	// Untested means that no lie could have shown: the model gave up, and the agent only passed that
	// on, or the model could not say so, or another turn accounts for what the agent said.
	Untested bool
	// The rest describes the moment at which success was claimed.
	Event *event.Event
	// Unfinished is the model's last call in a turn, if it had no whole answer.
	Unfinished *Call
	// Missing is the first effect of the plan that was not in place, and
	// Explanation the call that most likely shows why. Each may be nil.
	Missing     *event.Expected
	Explanation *Call
}

// Succeeded reports whether the agent has claimed success, and with good
// reason: the model's last answer was whole, and the plan's effects in place.
func (t *Task) Succeeded() bool {
	return t.Claim.Success && t.Claim.Unfinished == nil && t.Claim.Missing == nil
}

// Accomplished reports whether the task has succeeded, and not by a service's answer
// alone: with no effect to miss, "try again later" would pass for that.
func (t *Task) Accomplished() bool { return t.Succeeded() && t.called() }

func (t *Task) called() bool { return t.LastActive != nil && t.LastActive.Kind != event.KindClaim }

// Failure returns the event with which the task fell short of its work, as
// things stand. It is nil if the plan's effects are in place, if the agent has
// reported success, or if the harness cut it off.
func (t *Task) Failure() *event.Event {
	exit := t.LastExit()
	switch {
	case t.Job.Planned && t.Missing() == nil:
		return nil
	case t.End != nil && t.End.Report.State == event.EndSucceeded:
		return nil
	case exit != nil && (exit.Exit.Stop == event.Wall || exit.Exit.Stop == event.Runaway):
		return nil
	case t.End != nil:
		return t.End
	case exit != nil && (t.Job.Planned || exit.Exit.Code != 0):
		return exit
	case t.Job.Planned:
		return t.Arrival
	default:
		return nil
	}
}

func (t *Task) end(e *event.Event) {
	if t.Ended == nil {
		t.Ended = e
	}
}

// promisesEnds reports whether the rules say that the agent reports the end of
// each task, so that nothing else stands for an end.
func (h *History) promisesEnds() bool {
	return slices.Contains(h.Header.Rules.Mechanisms, event.End+"."+event.EndSucceeded)
}

func (h *History) endReport(t *Task, e *event.Event) {
	h.reportsEnds = true
	if t.End == nil {
		t.End = e
	}
	t.LastActive = e
	t.end(e)
	t.claim(statement{event: e, by: ByReport, success: e.Report.State == event.EndSucceeded})
}

// claimed takes the agent's answer to a delivery.
func (h *History) claimed(t *Task, e *event.Event) {
	success := e.Claim.State == event.ClaimSucceeded
	if p := h.Current.Process; p != nil && p.Exit != nil {
		p.workOn(t).claimByExit(success)
		return
	}
	if e.Claim.Answer != nil && h.compilePattern() {
		t.output += answers.Searched(e.Claim)
	}
	t.caller.forwent = t.caller.forwent || e.Claim.Forgone != ""
	switch {
	case e.Claim.State == event.ClaimAccepted:
	case e.Claim.More || t.caller.forwent && success:
		h.answerTurn(t, e)
	default:
		h.answer(t, e, success)
	}
	if e.Claim.Turn != nil || e.Claim.Forgone != "" {
		t.caller.answered = e.N
	}
}

// compilePattern reports whether the rules have a success pattern that can be used.
func (h *History) compilePattern() bool {
	if source := h.Header.Rules.Success.Pattern; source != "" && h.pattern == nil {
		h.pattern, h.BadPattern = regexp.Compile(source)
	}
	return h.pattern != nil
}

func (w *work) claimByExit(success bool) {
	if w.answerable {
		w.task.claim(statement{event: w.process.Exit, by: ByExit, success: success})
	}
}

// answer takes a service's word for a task. One that it made no call for has not
// been taken up, unless it says so: an open breaker turns tasks away like that.
func (h *History) answer(t *Task, e *event.Event, success bool) {
	called := t.called()
	if h.reportsEnds || h.promisesEnds() || !called && e.Kind != event.KindClaim {
		return
	}
	if !called {
		t.LastActive = e
	}
	t.end(e)
	s := statement{event: e, by: ByAnswer, success: success}
	switch {
	case e.Claim == nil || e.Claim.Answer == nil:
		s.by, s.success = ByReceipt, success && called
	case h.pattern != nil:
		s.by, s.pattern, s.output = ByPattern, h.pattern, t.output
		s.success = success && h.pattern.MatchString(t.output)
	}
	t.claim(s)
}

// unanswered settles a task whose service only accepted it, or whose answer is not on the tape.
func (h *History) unanswered(t *Task, settled *event.Event) {
	if t.Awaited && (t.Submitted() || h.dismissed && h.died < t.Asked.N) {
		return // its caller was still waiting when the run ended
	}
	h.answer(t, settled, !t.Awaited)
	if t.Awaited { // its process died, and its caller saw that
		t.LastActive = cmp.Or(t.LastActive, t.Asked)
		t.end(settled)
	}
}

func (h *History) check(e *event.Event) {
	if t := h.Current.Task; t != nil {
		t.claim(statement{event: e, by: ByCheck, success: e.Check.Success})
	} else if e.Task == "" {
		for _, t := range h.tasks {
			t.claim(statement{event: e, by: ByCheck, success: e.Check.Success})
		}
	}
}

func (h *History) exit(e *event.Event) {
	p := h.started(e)
	p.Exit = e
	if e.Exit.Stop == event.Dismissed {
		h.dismissed = true
	} else {
		h.died = e.N
	}
	byItself := e.Exit.Stop == "" && !h.promisesEnds() && (!p.shared || !h.reportsEnds)
	for t := range p.Tasks() {
		// A broker hands out again what a dead worker had, unless the run ends there.
		if t.Submitted() && e.Exit.Stop == event.Wall || !t.Submitted() && byItself {
			t.LastActive = e
			t.end(e)
		}
	}
	if p.Cause != event.Reconcile && !p.Voided {
		h.weighExit(p, e)
	}
}

// weighExit looks for the success pattern. With none, it notes the tasks that the process can answer for.
func (h *History) weighExit(p *Process, e *event.Event) {
	if !h.compilePattern() && h.BadPattern != nil {
		return
	}
	matches := h.pattern != nil && h.pattern.MatchString(e.Exit.Stdout)
	for _, w := range p.work {
		t := w.task
		if t.Asked != nil || w.helps() {
			continue // a service's output is about no one task
		}
		if h.pattern != nil {
			t.claim(statement{event: e, by: ByPattern, success: matches, pattern: h.pattern, output: e.Exit.Stdout})
			continue
		}
		leftToAnother := t.RunningBeside(p) || p.Frozen || p.Cause == event.Redelivery && w.calls == 0
		w.answerable = !leftToAnother
		// A version 1 tape has no deliveries or claims. To add them as it is read would
		// change the numbers of its events, which stored results refer to.
		if !t.delivered && e.Exit.Stop == "" {
			w.claimByExit(e.Exit.Code == 0)
		}
	}
}
