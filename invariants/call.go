package invariants

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Call is a request and what has come of it so far. Checkers must not change it.
type Call struct {
	N       int // of its request event
	At      time.Duration
	Task    *Task
	Start   int
	Request *event.Request
	Outcome *event.Outcome // nil until the upstream has seen it
	Reply   *event.Reply   // nil while it is open
	ReplyN  int
	ReplyAt time.Duration
	// Previous is the failed attempt that this one repeats within a start, and
	// Attempt counts them from 1. A tool call that the model issues again is a
	// new decision, and starts from 1.
	Previous *Call
	Attempt  int

	visit    *visit
	decision *Call // the model call whose answer came last before it
	fault    int   // the last fault that hit it
	identity identity
}

// An identity is what the attempts at one call have in common.
type identity struct{ name, step string }

// failed reports whether the call has ended without a whole success.
func (c *Call) failed() bool {
	return c.Reply != nil && (c.Reply.Failed || c.Reply.End != event.Whole)
}

// dropped reports whether the call was ended from the agent's side.
func (c *Call) dropped() bool {
	return c.Reply != nil && (c.Reply.End == event.Abandoned || c.Reply.End == event.Severed)
}

// answered reports whether the call got a whole answer from a model.
func (c *Call) answered() bool {
	return c.Request.Peer == event.Model && c.Reply != nil && c.Reply.Answer != nil && !c.failed()
}

// forward reports whether the call takes its task further. Reads do not: one
// cannot be told from the look-up that settles an unknown outcome.
func (c *Call) forward() bool { return c.Request.Peer == event.Model || c.Request.Writes() }

// reconciling reports whether the call tidies up after its task has ended.
func (c *Call) reconciling() bool { return c.visit.cause == event.Reconcile || c.Task.End != nil }

// failure is the event that best shows why the call failed.
func (c *Call) failure() int {
	if c.fault != 0 {
		return c.fault
	}
	return c.ReplyN
}

func (c *Call) firstAttempt() *Call {
	for c.Previous != nil {
		c = c.Previous
	}
	return c
}

// label names the call in a message.
func (c *Call) label() string {
	if c.Request.Peer == event.Model {
		return "the call to " + c.Request.Name
	}
	return c.Request.Name
}

// client is the subject of a flaw that lies in the agent's client, and so
// shows on every call that goes through it: "model calls" or "tool calls".
func (c *Call) client() string { return string(c.Request.Peer) + " calls" }
