package proxy

import (
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
)

// Sessions is what a transport holds between calls that depend on each other.
type Sessions interface {
	// Enter gets a call that has been described and is not yet on the tape, and may change its name
	// and task. Live means that it is for a real service. The result is nil if the call stands alone.
	Enter(call *upstream.Call, live bool) Session
}

// A Session follows one call through the proxy. Leave may run beside any other method.
type Session interface {
	// Respond returns the reply. Decide applies the faults and reaches the upstream, and a session that
	// answers by itself skips it. A reply with no End, and not from a real service, goes on in Continue.
	Respond(decide func() *event.Reply) *event.Reply
	// Continue waits until it can add chunks to such a reply, or end it.
	Continue(*event.Reply)
	// Admit reports whether the call may reach the upstream. It may wait for the agent with
	// await, which is false once that has left, and nil for a write that lands late.
	Admit(await func(done <-chan struct{}) bool) bool
	// Adopt fits a stand-in's reply to the session, before the faults see it.
	Adopt(*event.Reply)
	// Leave gets the reply as far as it was delivered, and whether a fault fired, and killed the service.
	Leave(reply *event.Reply, faulted, killed bool)
}

// Shared returns the run's one T, in which a transport keeps what outlasts a start.
func Shared[T any](l *Link) *T {
	state, ok := l.proxy.shared.Load((*T)(nil))
	if !ok {
		state, _ = l.proxy.shared.LoadOrStore((*T)(nil), new(T))
	}
	return state.(*T)
}
