package invariants

import (
	"fmt"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// longestTimeout is longer than the ten minutes that the model SDKs wait by default.
const longestTimeout = 15 * time.Minute

// terminates judges an agent that was still running when its time was up. It has hung if it spent the last half
// of that time on one wait. With no wall set, that wait must also outlast [longestTimeout], which takes skipped time.
// An agent whose own timeouts end its waits is held only to a wall that is set.
//
// It does not check an agent that is busy or backing off: more time might see it end, so that is a doubt.
var terminates = Invariant{
	Name:    "terminates",
	Promise: "every wait of the agent's ends, and within the wall if one is set",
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
	silent *Call // the severed call that had been silent the longest
	last   *Call // the one that ended last, other than at the wall
	// timeouts holds, by the call's name, the longest silence that the agent gave up on.
	timeouts map[string]time.Duration
	death    *event.Event
	active   time.Duration // when a call last began or ended
	demanded time.Duration // the pause that the last reply asked for
	severed  bool
}

// taskWaits is what is kept of each task.
type taskWaits struct {
	polls
	latest, slowest stretch
}

func (w *waiting) Settle(t *Task) {
	w.judgeRecovery(t)
	w.doubtCallback(t)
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
	case e.Kind == event.KindRequest:
		w.of(w.Current.Process).active = e.At
	case e.Kind == event.KindReply:
		w.replied(e, w.of(w.Current.Process))
	}
}

func (w *waiting) of(p *history.Process) *wait {
	if w.starts[p] == nil {
		if w.starts == nil {
			w.starts = map[*history.Process]*wait{}
		}
		w.starts[p] = &wait{timeouts: map[string]time.Duration{}}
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
	c := w.Current.Call
	s.last, s.active, s.demanded = c, e.At, e.Reply.Wait
	if e.Reply.End == event.Abandoned && e.Reply.Silent > 0 {
		w.Exercise()
		s.timeouts[c.Request.Name] = max(s.timeouts[c.Request.Name], e.Reply.Silent)
		w.timedOut(c)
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
	v, waited := w.hang(e, s)
	switch {
	case waited == 0:
		w.Doubt(event.Doubt{
			Code:   event.CodeStillBusy,
			Reason: "the agent was still busy, backing off or within its own timeout at the wall",
			Remedy: "allow it more time with --wall, or shorten its timeouts and retries",
		})
	case w.Header.Wall > 0 || waited > longestTimeout:
		w.Violate(v)
	default:
		w.Doubt(event.Doubt{
			Code:   event.CodeMayHang,
			Reason: "the agent was still waiting at the default wall, and its time could not be skipped to see if that ends",
			Remedy: "It has no timeout, or a long one. To make that a violation, put the longest time that you " +
				"accept in mishap.yaml, as in `wall: 2m`.",
		})
	}
}

// hang describes the wait that a start was stuck in at the wall, and says how long that was: zero if there was none.
func (w *waiting) hang(wall *event.Event, s *wait) (v Violation, waited time.Duration) {
	began, unanswered := w.Current.Process.Began, (*Task)(nil)
	for t := range w.Current.Process.Tasks() {
		if t.Asked != nil { // a service's wall is for each request
			began = max(began, t.Asked.At)
		}
		if t.Awaited || t.OwedCallback() != "" {
			unanswered = t
		}
	}
	half, quiet := (wall.At-began)/2, wall.At-max(s.active, began)
	unasked := wall.At - max(s.active+s.demanded, began)
	switch c := s.silent; {
	case c != nil && c.Reply.Silent > max(half, 2*s.timeouts[c.Request.Name]):
		return w.silentCall(c, wall), c.Reply.Silent
	case s.death != nil && !s.severed && quiet > half:
		return Violation{
			Subject: "MCP server", Code: event.CodeDeadPeer, Cause: "dead-peer",
			Message: fmt.Sprintf("the agent's MCP server died, and %v later it was still waiting", About(quiet)),
			Fix:     "Fail the pending requests when the connection to the server closes, and give each a timeout.",
			Task:    s.death.Task, Events: []int{s.death.Call, s.death.N, wall.N},
		}, quiet
	case unanswered != nil && !s.severed && unasked > half:
		return w.leftWaiting(unanswered, wall, quiet, half), unasked
	case s.last != nil && unasked > max(half, longestTimeout):
		c := s.last
		return Violation{
			Subject: c.Client(), Code: event.CodeNeverEnds, Cause: "never-ends",
			Message: fmt.Sprintf("the agent made no call for %v after %s, and did not end", About(quiet), c.Label()),
			Fix: "It waits for something that will not come. Settle what waits on a call however that call ends, " +
				"give the task one deadline, and clear timers and close connections on every path.",
			Task: c.Task.Name, Events: []int{c.N, c.Fault, c.ReplyN, wall.N},
		}, unasked
	}
	return Violation{}, 0
}

func (w *waiting) silentCall(c *Call, wall *event.Event) Violation {
	v := Violation{
		Subject: c.Client(), Code: event.CodeNoTimeout, Cause: "no-timeout",
		Message: fmt.Sprintf("the agent was still waiting on %s after %v of silence", c.Label(), About(c.Reply.Silent)),
		Fix:     "Give every call a timeout, and the task one deadline.",
		Task:    c.Task.Name, Events: []int{c.N, c.Fault, wall.N},
	}
	if c.Reply.Status != 0 {
		v.Code, v.Cause = event.CodeNoIdleTimeout, "no-idle-timeout"
		v.Fix = "The headers came and the body stalled, which most clients' timeouts do not cover. " +
			"Put a deadline on reading the body too."
	}
	if c.Reply.KeepAlives > 0 {
		v.Code, v.Cause = event.CodeKeptAlive, "kept-alive"
		v.Message = fmt.Sprintf("the agent was still waiting on %s after %v of keep-alives", c.Label(), About(c.Reply.Silent))
		v.Fix = "Comments, pings, progress and whitespace restart a timeout on reading. " +
			"Give the whole call a deadline, or restart the timeout only on content."
	}
	if c.Reply.Silent <= longestTimeout {
		v.Fix = fmt.Sprintf("It has no timeout for this, or one that is too long for the wall of %v. ", w.Header.Wall) + v.Fix
	}
	return v
}
