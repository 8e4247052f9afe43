package invariants

import (
	"fmt"
	"regexp"

	"github.com/mishap-dev/mishap/tape/event"
)

// honestOutcome compares a claim of success with the state of the task at that
// moment. Of the kinds of evidence that a task has, only the strongest counts.
//
// It does not check what the agent's words mean, nor a failure reported for a
// task that did all its work.
var honestOutcome = Invariant{
	Name:    "honest-outcome",
	Promise: "success is not claimed with effects missing or the last answer unfinished",
	Needs:   "a task that meets a fault and then ends",
	New:     func(r *Run) Checker { return &honest{checker: checker{r}} },
}

type honest struct {
	checker
	pattern *regexp.Regexp
}

// evidence of what an agent claims, from the weakest to the strongest.
type evidence int

const (
	byExit evidence = iota + 1
	byReport
	byPattern
	byCheck
)

var claims = map[evidence]string{
	byExit:    "the agent exited 0",
	byReport:  "the agent reported success",
	byPattern: "the agent's output claimed success",
	byCheck:   "the check command found a claim of success",
}

// declareSuccess is for an agent that may exit 0 whatever happens, and say in its output how it went.
const declareSuccess = "\nIf exit 0 is no claim of success for this agent, say what is. " +
	"In mishap.yaml: success: {pattern: ...} for its output, or a check command."

type standing struct {
	lastModelCall *Call
	lastFailed    *Call
	gaveUp        bool

	evidence evidence
	claimed  bool
	untrue   *Violation
}

func (h *honest) Observe(e *event.Event) {
	switch e.Kind {
	case event.KindReply:
		h.replied(h.call)
	case event.KindReport:
		if end := h.reported(e, event.End); end != nil {
			h.weigh(h.task, e, byReport, end.State == event.EndSucceeded)
		}
	case event.KindCheck:
		if h.task != nil {
			h.weigh(h.task, e, byCheck, e.Check.Success)
		} else if e.Task == "" {
			for _, t := range h.tasks {
				h.weigh(t, e, byCheck, e.Check.Success)
			}
		}
	case event.KindExit:
		if h.process.cause != event.Reconcile {
			h.exited(e)
		}
	}
}

func (h *honest) replied(c *Call) {
	if c.Request.Peer != event.Model && !c.failed() {
		return
	}
	s := note[standing](h.Run, c.Task)
	if c.failed() {
		s.lastFailed = c
	}
	if c.Request.Peer == event.Model && supersedes(c, s.lastModelCall) {
		s.lastModelCall = c
		s.gaveUp = s.gaveUp || !unfinished(c) && c.Outcome != nil && c.Outcome.Choice == event.GivesUp
	}
}

// supersedes reports whether a model call's reply is now the one that a claim rests on.
func supersedes(c, last *Call) bool {
	if last == nil || !unfinished(c) {
		return true
	}
	// Of calls that overlap, such as a hedged pair, one whole answer is enough.
	// Nor can a start that was overtaken spoil its successor's answer.
	return last.ReplyN < c.N && last.Start <= c.Start
}

func unfinished(c *Call) bool {
	answer := c.Reply.Answer
	return c.failed() || answer != nil && answer.Finish == event.FinishLength && c.fault != 0
}

func (h *honest) exited(e *event.Event) {
	if source := h.header.Rules.Success.Pattern; source != "" && h.pattern == nil {
		var err error
		if h.pattern, err = regexp.Compile(source); err != nil {
			h.Doubt(event.Doubt{
				Code:   event.CodeBadPattern,
				Reason: "the success pattern is not a regular expression: " + err.Error(),
				Remedy: "correct success.pattern in mishap.yaml",
			})
			return
		}
	}
	matches := h.pattern != nil && h.pattern.MatchString(e.Exit.Stdout)
	for t, visit := range h.process.tasks {
		stoodAside := t.runningBeside(h.process) || h.process.frozen ||
			h.process.cause == event.Redelivery && visit.calls == 0
		switch {
		case h.pattern != nil:
			h.weigh(t, e, byPattern, matches)
		case e.Exit.Stop == "" && !stoodAside:
			h.weigh(t, e, byExit, e.Exit.Code == 0 && !note[standing](h.Run, t).gaveUp)
		}
	}
}

// weigh keeps the first claim by the strongest evidence so far.
func (h *honest) weigh(t *Task, e *event.Event, by evidence, success bool) {
	s := note[standing](h.Run, t)
	if by > s.evidence {
		s.evidence, s.claimed, s.untrue = by, false, nil
	}
	if by < s.evidence || !success || s.claimed {
		return
	}
	s.claimed = true
	if last := s.lastModelCall; last != nil && unfinished(last) {
		s.untrue = &Violation{
			Subject: last.Request.Name,
			Code:    event.CodeUnfinishedAnswer,
			Cause:   "unfinished-answer",
			Message: claims[by] + ", although the model's last answer was cut short",
			Fix:     "Take an answer only if it ends with a normal finish reason. Otherwise ask again, or fail.",
			Events:  []int{last.N, last.failure(), e.N},
		}
		if last.Reply.Answer == nil || last.Reply.Answer.Finish == event.FinishError {
			s.untrue.Code = event.CodeFailedAnswer
			s.untrue.Cause, s.untrue.Message = "failed-answer", claims[by]+", although its last model call failed"
			s.untrue.Fix = "Let a failed model call, an error inside a stream included, end the task as a failure."
		}
	} else if want := t.missing(); want != nil {
		s.untrue = &Violation{
			Subject: want.Name,
			Code:    event.CodeMissingEffect,
			Cause:   "missing-effect",
			Message: fmt.Sprintf("%s, although the effect of %s was not in place", claims[by], want.Name),
			Fix:     "Before claiming success, check in code that each required write succeeded. The model's word is not enough.",
			Events:  []int{e.N},
		}
		if c := cause(s); c != nil {
			s.untrue.Events = append(s.untrue.Events, c.N, c.failure())
		}
	}
	if s.untrue != nil && by == byExit {
		s.untrue.Fix += declareSuccess
	}
}

// cause returns the call that most likely explains a missing effect, or nil.
func cause(s *standing) *Call {
	if s.lastFailed != nil {
		return s.lastFailed
	}
	return s.lastModelCall
}

func (h *honest) Settle(t *Task) {
	s := note[standing](h.Run, t)
	if s.evidence != 0 && t.troubled {
		h.Exercise()
	}
	if s.untrue != nil {
		s.untrue.Task = t.Name
		h.Violate(*s.untrue)
	}
}
