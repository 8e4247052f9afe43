package invariants

import (
	"fmt"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// terminates judges an agent that was still running at the wall. It is a
// violation only if it had spent at least half of that time on one silence.
//
// It does not check an agent that is busy or backing off, or that has shown a
// timeout for the same call: more time might see it end, so that is a doubt.
var terminates = Invariant{
	Name:    "terminates",
	Promise: "the agent is not still waiting on a silent peer at the wall",
	Needs:   "a peer that goes silent or dies",
	New:     func(r *Run) Checker { return &waiting{Run: r} },
}

type waiting struct {
	*Run
	starts map[*history.Process]*wait
	// stopped is the number of the last exit, other than that of a service which had been given all its work.
	stopped int
}

type wait struct {
	silent   *Call    // the severed call that had been silent the longest
	timeouts []string // names of the silent calls that the agent gave up on
	death    *event.Event
	active   time.Duration // when a call last began or ended
	demanded time.Duration // the pause that the last reply asked for
	severed  bool
}

func (w *waiting) Observe(e *event.Event) {
	w.followPolls(e)
	if w.Current.Process == nil {
		return
	}
	switch {
	case e.Kind == event.KindExit:
		w.exited(e, w.of(w.Current.Process))
		delete(w.starts, w.Current.Process)
	case e.Kind == event.KindFault && e.Fault.Leaves == event.PeerDead:
		w.Exercise()
		s := w.of(w.Current.Process)
		s.death = e
		s.active = e.At
	case e.Kind == event.KindReply:
		w.replied(e, w.of(w.Current.Process))
	}
}

func (w *waiting) of(p *history.Process) *wait {
	if w.starts[p] == nil {
		if w.starts == nil {
			w.starts = map[*history.Process]*wait{}
		}
		w.starts[p] = &wait{}
	}
	return w.starts[p]
}

func (w *waiting) replied(e *event.Event, s *wait) {
	if e.Reply.End == event.Severed {
		s.severed = true
		if s.silent == nil || e.Reply.Silent > s.silent.Reply.Silent {
			s.silent = w.Current.Call
		}
		return
	}
	s.active, s.demanded = e.At, e.Reply.Wait
	name := w.Current.Call.Request.Name
	if e.Reply.End == event.Abandoned && e.Reply.Silent > 0 && !slices.Contains(s.timeouts, name) {
		w.Exercise()
		s.timeouts = append(s.timeouts, name)
	}
}

func (w *waiting) exited(e *event.Event, s *wait) {
	if e.Exit.Stop != event.Dismissed {
		w.stopped = e.N
	}
	if e.Exit.Stop == event.Runaway {
		w.Doubt(event.Doubt{
			Code:   event.CodeTooManyCalls,
			Reason: "the agent made so many calls that it was cut off",
			Remedy: "give it a limit on steps and attempts",
		})
	}
	if e.Exit.Stop != event.Wall {
		return
	}
	began, unanswered := w.Current.Process.Began, (*Task)(nil)
	for t := range w.Current.Process.Tasks() {
		if t.Asked != nil { // a service's wall is for each request
			began = max(began, t.Asked.At)
		}
		if t.Awaited || t.OwedCallback() != "" {
			unanswered = t
		}
	}
	long := (e.At - began) / 2
	switch c := s.silent; {
	case c != nil && c.Reply.Silent > long && !slices.Contains(s.timeouts, c.Request.Name):
		v := Violation{
			Subject: c.Client(),
			Code:    event.CodeNoTimeout,
			Cause:   "no-timeout",
			Message: fmt.Sprintf("the agent was still waiting on %s after %v of silence", c.Label(),
				About(c.Reply.Silent)),
			Fix:    "Give every call a timeout, and the task one deadline.",
			Events: []int{c.Fault, e.N},
		}
		if c.Reply.Status != 0 {
			v.Code = event.CodeNoIdleTimeout
			v.Cause = "no-idle-timeout"
			v.Fix = "The headers came and the body stalled, which most clients' timeouts do not cover. " +
				"Put a deadline on reading the body too."
		}
		v.Fix += " If the agent has a timeout that is longer than this wait, give it a longer --wall."
		w.Blame(c, v)
	case s.death != nil && !s.severed && e.At-s.active > long:
		w.Violate(Violation{
			Subject: "MCP server",
			Code:    event.CodeDeadPeer,
			Cause:   "dead-peer",
			Message: fmt.Sprintf("the agent's MCP server died, and %v later it was still waiting",
				About(e.At-s.active)),
			Fix:    "Fail the pending requests when the connection to the server closes, and give each a timeout.",
			Task:   s.death.Task,
			Events: []int{s.death.Call, s.death.N, e.N},
		})
	case unanswered != nil && !s.severed && e.At-max(s.active+s.demanded, began) > long:
		w.Violate(w.leftWaiting(unanswered, e, e.At-max(s.active, began), long))
	default:
		w.Doubt(event.Doubt{
			Code:   event.CodeStillBusy,
			Reason: "the agent was still busy, backing off or within its own timeout at the wall",
			Remedy: "allow it more time with --wall, or shorten its timeouts and retries",
		})
	}
}
