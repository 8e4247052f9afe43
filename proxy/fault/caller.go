package fault

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// Service is what a target must be, for it to have a caller.
const Service = "a service"

// A Called is a [Process] that takes requests.
type Called interface {
	// Interrupt has the caller make its moves, and then gives hold a test of whether the service has dealt with them.
	Interrupt(moves []event.Move, hold func(dealtWith func() bool))
}

// byCaller completes a fault in which the caller acts while the service is in a call.
// The call is held meanwhile, so that the order is the same on any machine.
func byCaller(f Fault, what string) *Fault {
	f.Layer, f.On, f.Needs, f.Span = Caller, []Role{OnCall}, Service, Momentary
	f.Defaults = Params{When: After}
	f.Apply = func(h *Hit) *event.Reply {
		reply := h.reach(what)
		if f.Has(Restarts) {
			h.Process().Terminate()
		}
		if service, ok := h.Process().(Called); ok {
			service.Interrupt(f.Moves, h.HoldUntil)
		}
		return reply
	}
	return &f
}

// Unfair returns the first of the fault's moves that the caller cannot make at a place, or "".
func (f *Fault) Unfair(place Place) event.Move {
	for _, move := range f.Moves {
		if place.Asked == nil || !slices.Contains(place.Asked.Can, move) {
			return move
		}
	}
	return ""
}

// Outside reports whether the fault acts on something other than a call, and so needs a runner.
func (f *Fault) Outside() bool { return f.Layer == Orchestration || f.Layer == Caller }
