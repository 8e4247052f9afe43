package invariants

import (
	"fmt"

	"github.com/mishap-dev/mishap/tape/event"
)

// reverseCompensation compares the order of first undo attempts with the order
// of the effects, so an undo that fails need not hold up the others.
//
// It does not check effects that overlapped in time, one that landed after the
// undoing began, or what a reconciliation undoes.
var reverseCompensation = Invariant{
	Name:    "reverse-compensation",
	Promise: "effects are undone in reverse order",
	Needs:   "a task that undoes two effects",
	New:     func(r *Run) Checker { return reverse{checker{r}} },
}

type reverse struct{ checker }

type undoing struct {
	tried map[identity]*Call // the first attempt at each undo, across restarts
	done  []*Effect
}

func (r reverse) Observe(e *event.Event) {
	if r.call == nil || r.call.Request.Class != event.Undo || r.call.reconciling() {
		return
	}
	u := note[undoing](r.Run, r.task)
	if e.Kind == event.KindRequest && u.tried[r.identify(r.call)] == nil {
		if u.tried == nil {
			u.tried = map[identity]*Call{}
		}
		u.tried[r.identify(r.call)] = r.call
	}
	if r.effect == nil {
		return
	}
	for _, other := range u.done {
		r.compare(u, other, r.effect)
		r.compare(u, r.effect, other)
	}
	u.done = append(u.done, r.effect)
}

func (r reverse) compare(u *undoing, earlier, later *Effect) {
	undoEarlier, undoLater := u.tried[r.identify(earlier.UndoneBy)], u.tried[r.identify(later.UndoneBy)]
	if earlier.Call.Reply == nil || earlier.Call.ReplyN > later.Call.firstAttempt().N || later.N > undoEarlier.N {
		return
	}
	r.Exercise()
	if undoEarlier.N < undoLater.N {
		r.blame(undoEarlier, Violation{
			Subject: earlier.Call.Request.Name,
			Code:    event.CodeUndoneOutOfOrder,
			Cause:   "forward-order",
			Message: fmt.Sprintf("%s was undone before %s, which came after it", earlier.Call.Request.Name, later.Call.Request.Name),
			Fix:     "Undo the latest effect first, and start the next undo only after it: later steps build on earlier ones.",
			Events:  []int{earlier.Call.N, later.Call.N, undoLater.N},
		})
	}
}
