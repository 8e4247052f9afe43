package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// lateReply is for a timeout that only stops waiting. An agent that hangs up as well sees a lost reply.
var lateReply = &Fault{
	Name: "late-reply", Layer: Tool, On: []Role{OnTool}, Span: Momentary, Traits: LeavesInDoubt,
	Summary: "the tool does its work, and its reply comes just after the agent has timed out, whenever that is",
	Apply: func(h *Hit) *event.Reply {
		// A call that comes sooner was made beside this one, not because of it.
		const shortestTimeout = 500 * time.Millisecond
		reply := h.Forward()
		h.Fire("the reply was held until the agent had given up on it")
		earliest := h.Now().Add(shortestTimeout)
		h.Outwait(func(next *event.Request) bool { return h.Now().After(earliest) && givesUp(next, h.Step) })
		reply.Failed = true // the agent has taken it for a failure
		return reply
	},
}

// givesUp reports whether a request shows that the agent no longer waits for a step. A heartbeat does not.
func givesUp(next *event.Request, step string) bool {
	message, _ := mcp.Decode(next.Body)
	return Place{Request: next}.Step() == step || next.Peer == event.Model && next.Aside == "" || message.Cancels() != ""
}
