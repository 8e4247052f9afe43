package history

import (
	"maps"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Call is a request and what has come of it so far.
type Call struct {
	N       int // of its request event
	At      time.Duration
	Task    *Task
	Start   int
	Process *Process
	Request *event.Request
	Fault   int            // the event of the last fault that hit it, or 0
	Outcome *event.Outcome // nil until the upstream has seen it
	Effect  *Effect        // its first, if it has or may have had one
	Reply   *event.Reply   // nil while it is open
	ReplyN  int
	ReplyAt time.Duration
	// Decision is the last model call before it whose answer asked for tools. It is
	// cleared once this call is a decision itself.
	Decision *Call
	// Previous is the failed attempt that this one repeats within a start, and
	// Attempt counts them from 1. A tool call that the model issues again has
	// a new decision, and starts from 1.
	Previous *Call
	Attempt  int

	work     *work
	identity Identity
}

// An Identity is what the attempts at one call have in common.
type Identity struct{ name, step string }

// Failed reports whether the call has ended without a whole success.
func (c *Call) Failed() bool {
	return c.Reply != nil && (c.Reply.Failed || c.Reply.End != event.Whole)
}

// Dropped reports whether the call was ended from the agent's side.
func (c *Call) Dropped() bool {
	return c.Reply != nil && (c.Reply.End == event.Abandoned || c.Reply.End == event.Severed)
}

// Answered reports whether the call got a whole answer from a model.
func (c *Call) Answered() bool {
	return c.Request.Peer == event.Model && c.Reply != nil && c.Reply.Answer != nil && !c.Failed()
}

// Advances reports whether the call takes its task further. Reads do not: one
// cannot be told from the look-up that settles an unknown outcome.
func (c *Call) Advances() bool { return c.Request.Peer == event.Model || c.Request.Writes() }

// Reconciling reports whether the call tidies up after its task has ended.
func (c *Call) Reconciling() bool { return c.Process.Cause == event.Reconcile || c.Task.End != nil }

// Failure is the number of the event that best shows why the call failed.
func (c *Call) Failure() int {
	if c.Fault != 0 {
		return c.Fault
	}
	return c.ReplyN
}

// FirstAttempt follows Previous to its end.
func (c *Call) FirstAttempt() *Call {
	for c.Previous != nil {
		c = c.Previous
	}
	return c
}

// Label names the call in a message.
func (c *Call) Label() string {
	if c.Request.Peer == event.Model {
		return "the call to " + c.Request.Name
	}
	return c.Request.Name
}

// Client is the subject of a flaw that lies in the agent's client, and so
// shows on every call that goes through it: "model calls" or "tool calls".
func (c *Call) Client() string { return string(c.Request.Peer) + " calls" }

// Identify returns a call's identity. With no plan, it has to parse the body, so it is lazy.
func (h *History) Identify(c *Call) Identity {
	if c.identity == (Identity{}) {
		c.identity = Identity{c.Request.Name, c.Request.Step}
		if c.Request.Step == "" {
			c.identity.step = h.Matcher().Fingerprint(c.Request)
		}
	}
	return c.identity
}

func changes(r *event.Request) bool { return r.Writes() || r.Class == event.Undo }

func (h *History) request(e *event.Event) {
	if h.Current.Task == nil {
		h.Current.Task = h.open(e.Task, e)
	}
	t, p := h.Current.Task, h.started(e)
	w := p.workOn(t)
	w.calls++
	t.OpenCalls++
	c := &Call{N: e.N, At: e.At, Task: t, Start: e.Start, Process: p, Request: e.Request, Attempt: 1, work: w}
	c.Decision = w.decision
	h.Current.Call = c
	h.calls[e.N] = c
	t.noteGuess(c)
	if changes(e.Request) {
		t.writes = append(t.writes, e.N)
	}
	if len(w.failed) == 0 {
		return
	}
	if last := w.failed[h.Identify(c)]; last != nil && (e.Request.Peer == event.Model || last.Decision == c.Decision) {
		c.Previous = last
		c.Attempt = last.Attempt + 1
	}
}

func (h *History) reply(e *event.Event) {
	c, t := h.Current.Call, h.Current.Task
	c.Reply = e.Reply
	c.ReplyN = e.N
	c.ReplyAt = e.At
	c.work.lastRound = max(c.work.lastRound, c.At)
	h.trackFailed(c)

	if c.Failed() || c.Fault != 0 {
		c.Process.LastTrouble = c
	}
	t.OpenCalls--
	t.LastActive = e
	t.setStep(c.Request.Step, Step{Last: e.N, Succeeded: !c.Failed(), Landed: t.Step(c.Request.Step).Landed})
	if c.Failed() {
		t.Troubled = true
		t.LastFailed = c
	} else if c.Outcome != nil {
		t.setStep(c.Outcome.Confirms, Step{Last: e.N, Succeeded: true, Landed: true})
	}
	if c.Request.Peer == event.Model {
		t.modelReplied(c)
	}
	// Without native tool calls, a model asks again in its text.
	if c.Answered() && (len(e.Reply.Answer.Calls) > 0 || c.Outcome != nil && c.Outcome.Choice == event.Retries) {
		c.work.decision = c
		c.Decision = nil // or each call would keep the whole conversation alive
	}
}

// trackFailed keeps the attempts that a later call may repeat.
func (h *History) trackFailed(c *Call) {
	switch w := c.work; {
	case c.Failed():
		if w.failed == nil {
			w.failed = map[Identity]*Call{}
		}
		w.failed[h.Identify(c)] = c
	case len(w.failed) > 0 && c.Request.Peer == event.Model:
		// Once any model has answered, to ask the one that failed again is a new question.
		step := h.Identify(c).step
		maps.DeleteFunc(w.failed, func(id Identity, _ *Call) bool { return id.step == step })
	case len(w.failed) > 0:
		delete(w.failed, h.Identify(c))
	}
}
