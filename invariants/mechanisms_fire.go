package invariants

import (
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// mechanismsFire demands what the other invariants only permit: that each
// safeguard under `promises` acts when its moment has come. Each has a file of its own.
//
// It does not check a safeguard that is not declared.
var mechanismsFire = Invariant{
	Name:    "mechanisms-fire",
	Promise: "a declared breaker opens and closes, a failed task is undone in order, and a handoff is announced",
	Needs:   "a safeguard under `promises`, and a run that calls for it",
	New: func(r *Run) Checker {
		promises := r.Header.Rules.Promises
		if promises == (tape.Promises{}) {
			return nil
		}
		return &safeguards{Run: r, promises: promises, services: map[string]*service{}}
	},
}

type safeguards struct {
	*Run
	promises tape.Promises
	services map[string]*service // by resource
}

func (s *safeguards) Observe(e *event.Event) {
	if s.promises.BreakerOpensAfter+s.promises.BreakerClosesAfter > 0 {
		s.observeBreakers(e)
	}
	if s.Current.Task != nil {
		s.observeWindDown(e, s.Current.Task)
	}
}
