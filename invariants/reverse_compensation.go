package invariants

import (
	"fmt"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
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
	New:     func(r *Run) Checker { return reverse{r} },
}

type reverse struct{ *Run }

type undoing struct {
	tried map[history.Identity]*Call // the first attempt at each undo, across restarts
	done  []*Effect
}

func (r reverse) Observe(e *event.Event) {
	if r.Current.Call == nil || r.Current.Call.Request.Class != event.Undo || r.Current.Call.Reconciling() {
		return
	}
	u := Note[undoing](r.Run, r.Current.Task)
	if e.Kind == event.KindRequest && u.tried[r.Identify(r.Current.Call)] == nil {
		if u.tried == nil {
			u.tried = map[history.Identity]*Call{}
		}
		u.tried[r.Identify(r.Current.Call)] = r.Current.Call
	}
	if r.Current.Effect == nil {
		return
	}
	for _, other := range u.done {
		r.compare(u, other, r.Current.Effect)
		r.compare(u, r.Current.Effect, other)
	}
	u.done = append(u.done, r.Current.Effect)
}

func (r reverse) compare(u *undoing, earlier, later *Effect) {
	undoEarlier, undoLater := u.tried[r.Identify(earlier.UndoneBy)], u.tried[r.Identify(later.UndoneBy)]
	if earlier.Call.Reply == nil || earlier.Call.ReplyN > later.Call.FirstAttempt().N || later.N > undoEarlier.N {
		return
	}
	r.Exercise()
	if undoEarlier.N < undoLater.N {
		r.Blame(undoEarlier, Violation{
			Subject: earlier.Call.Request.Name,
			Code:    event.CodeUndoneOutOfOrder,
			Cause:   "forward-order",
			Message: fmt.Sprintf("%s was undone before %s, which came after it", earlier.Call.Request.Name,
				later.Call.Request.Name),
			Fix: "Undo the latest effect first, and start the next undo only after it: " +
				"later steps build on earlier ones.",
			Events: []int{earlier.Call.N, later.Call.N, undoLater.N},
		})
	}
}
