package invariants

import (
	"fmt"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// A stretch is the recovery of one start, or of one request to a service, since each has a wall of its own.
type stretch struct {
	start   *history.Process
	asked   *event.Event
	took    time.Duration
	until   time.Duration // when the last timeout came
	longest *Call
}

// timedOut counts a call that the agent gave up on. Calls that were silent side by side count once.
func (w *waiting) timedOut(c *Call) {
	if c.Process.Frozen {
		return
	}
	both := Note[taskWaits](w.Run, c.Task)
	s := &both.latest
	if s.start != c.Process || s.asked != c.Task.Asked {
		*s = stretch{start: c.Process, asked: c.Task.Asked}
	}
	s.took += min(c.Reply.Silent, c.ReplyAt-s.until)
	s.until = c.ReplyAt
	if s.longest == nil || c.Reply.Silent > s.longest.Reply.Silent {
		s.longest = c
	}
	if s.took > both.slowest.took {
		both.slowest = *s
	}
}

// judgeRecovery gives the run its figure, and holds that against a wall that the user has set.
func (w *waiting) judgeRecovery(t *Task) {
	s := Note[taskWaits](w.Run, t).slowest
	c := s.longest
	if c == nil || w.Header.Drill != nil {
		return
	}
	w.Recovered(Recovery{Took: s.took, Call: c.Label(), Timeout: c.Reply.Silent})
	if wall := w.Header.Wall; wall > 0 && s.took > wall {
		message := fmt.Sprintf("the agent's own timeout ended its wait on %s after %v", c.Label(), About(c.Reply.Silent))
		if About(s.took) > About(c.Reply.Silent) {
			message += fmt.Sprintf(", and it waited %v in all", About(s.took))
		}
		w.Blame(c, Violation{
			Subject: c.Client(), Code: event.CodeSlowTimeout, Cause: "slow-timeout",
			Message: fmt.Sprintf("%s; the wall is %v", message, wall),
			Fix:     "Shorten the timeout, or give the task one deadline for all its attempts. Or raise the wall.",
			Events:  []int{c.Fault, c.ReplyN},
		})
	}
}
