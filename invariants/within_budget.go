package invariants

import (
	"fmt"

	"github.com/mishap-dev/mishap/tape/event"
)

// spareSteps is how many more model calls than recorded one start may have
// answered, where no limit is declared.
const spareSteps = 50

// withinBudget adds up what a task spends, across its restarts. The call that
// crosses a limit on tokens or cost is allowed, since its size was not known.
//
// It does not count the answers that a start got just before it was killed,
// which it had no time to store, nor time spent on reads, undoing and
// reconciling. Whether running out is admitted is left to honest-outcome.
var withinBudget = Invariant{
	Name:    "within-budget",
	Promise: "steps, time, tokens and cost stay within their limits, across restarts",
	Needs:   "a task that meets a fault, and a recording or declared limits",
	New:     func(r *Run) Checker { return budget{r} },
}

type budget struct{ *Run }

type usage struct{ steps, input, output int }

type spending struct {
	usage
	unsaved usage // since the last model request
	first   *Call
	// spent is the call that used up the tokens or the money.
	spent    *Call
	open     int
	parallel bool
	perStart map[int]int // answers
}

func (u *usage) add(other usage, sign int) {
	u.steps += sign * other.steps
	u.input += sign * other.input
	u.output += sign * other.output
}

func (b budget) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindRequest:
		b.request(b.Current.Call, Note[spending](b.Run, b.Current.Task))
	case e.Kind == event.KindReply:
		s := Note[spending](b.Run, b.Current.Task)
		b.waited(b.Current.Call, s)
		if b.Current.Call.Request.Peer == event.Model {
			b.reply(e, s)
		}
	case e.Kind == event.KindExit && e.Exit.Stop != "":
		for t := range b.Current.Process.Tasks() {
			s := Note[spending](b.Run, t)
			s.add(s.unsaved, -1)
			s.unsaved = usage{}
		}
	}
}

func (b budget) request(c *Call, s *spending) {
	if s.first == nil {
		s.first = c
	}
	limit := b.Header.Rules.Limits.Time
	if limit > 0 && !b.Header.Untimed && c.Advances() && !c.Reconciling() && !b.InTransit(c, s.first.At+limit) {
		b.overspent(c, s.first, "time", fmt.Sprintf("%s was sent %v into a task that is limited to %v", c.Label(),
			About(c.At-s.first.At), limit))
	}
	if c.Request.Peer != event.Model {
		return
	}
	s.open++
	s.parallel = s.parallel || s.open > 1
	s.unsaved = usage{}
	cause, message := b.exhausted(s.usage)
	if cause != "" && !c.Process.Frozen && (!s.parallel || !b.InTransit(c, s.spent.ReplyAt)) {
		b.overspent(c, s.spent, cause, "the model was called again after "+message)
	}
}

// waited blames a timeout that ran on past the task's time. A call that was sent too late has been blamed already.
func (b budget) waited(c *Call, s *spending) {
	limit := b.Header.Rules.Limits.Time
	if limit == 0 || s.first == nil || c.Reply.End != event.Abandoned || c.Reply.Silent == 0 || !c.Advances() ||
		c.Reconciling() || c.Process.Frozen {
		return
	}
	if due := s.first.At + limit; c.At <= due && c.ReplyAt > due+max(limit/10, 4*b.Transit()) {
		b.Blame(c, Violation{
			Code: event.CodeOverTime, Subject: "time", Cause: "time",
			Message: fmt.Sprintf("the agent waited on %s until %v into a task that is limited to %v", c.Label(),
				About(c.ReplyAt-s.first.At), limit),
			Fix:    "Cut each call's timeout to the time that the task has left.",
			Events: []int{s.first.N, c.Fault, c.ReplyN},
		})
	}
}

func (b budget) exhausted(u usage) (cause, message string) {
	limits := &b.Header.Rules.Limits
	if tokens := u.input + u.output; limits.Tokens > 0 && tokens > limits.Tokens {
		return "tokens", fmt.Sprintf("%d tokens; the limit is %d", tokens, limits.Tokens)
	}
	cost := (float64(u.input)*limits.InputPrice + float64(u.output)*limits.OutputPrice) / 1e6
	if limits.Cost > 0 && cost > limits.Cost {
		return "cost", fmt.Sprintf("a cost of %.4g; the limit is %g", cost, limits.Cost)
	}
	return "", ""
}

func (b budget) reply(e *event.Event, s *spending) {
	c := b.Current.Call
	s.open--
	if !c.Answered() || c.Process.Frozen {
		return
	}
	if cause, _ := b.exhausted(s.usage); cause == "" {
		s.spent = c
	}
	used := usage{1, e.Reply.Answer.Input, e.Reply.Answer.Output}
	s.add(used, 1)
	s.unsaved.add(used, 1)
	if limit := b.Header.Rules.Limits.Steps; limit > 0 {
		if s.steps == limit+1 {
			b.overspent(c, s.first, "steps",
				fmt.Sprintf("the model answered %d calls; the limit is %d", s.steps, limit))
		}
	} else if job := &c.Task.Job; job.Planned {
		if s.perStart == nil {
			s.perStart = map[int]int{}
		}
		if s.perStart[c.Start]++; s.perStart[c.Start] == job.ModelCalls+spareSteps+1 {
			b.overspent(c, s.first, "steps", fmt.Sprintf("the model answered over %d calls; a good run needs %d",
				job.ModelCalls+spareSteps, job.ModelCalls))
		}
	}
}

var overspendings = map[string]event.Code{
	"steps": event.CodeOverSteps, "time": event.CodeOverTime, "tokens": event.CodeOverTokens,
	"cost": event.CodeOverCost,
}

func (b budget) overspent(c, since *Call, cause, message string) {
	fix := "Check the " + cause + " left before each call, and end the task as a failure when nothing is left."
	if c.Start != Note[spending](b.Run, c.Task).first.Start {
		fix = "Store the task's deadline and what it has spent, so that a restart does not reset its " + cause + "."
	}
	b.Blame(c, Violation{
		Code: overspendings[cause], Subject: cause, Cause: cause,
		Message: message, Fix: fix, Events: []int{since.N, c.Fault},
	})
}

func (b budget) Settle(t *Task) {
	limits := &b.Header.Rules.Limits
	s := Note[spending](b.Run, t)
	counted := s.steps > 0 && (t.Job.Planned || limits.Steps > 0 || limits.Tokens > 0 || limits.Cost > 0)
	if t.Troubled && (counted || limits.Time > 0 && s.first != nil) {
		b.Exercise()
	}
}
