package harness

import (
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// Each of these is well past the point at which an invariant has broken.
const (
	spareAnswers  = 60
	spareFailures = 200
	spareCalls    = 50_000
)

// A runawayGuard cuts off an agent that loops or retries without end, which
// would otherwise fill the tape until the wall.
type runawayGuard struct {
	limits tape.Limits
	halt   func(start int)
	left   map[string]*allowance
}

type allowance struct{ answers, failures, calls int }

func (g *runawayGuard) observe(e *event.Event) {
	switch e.Kind {
	case event.KindTask:
		if g.left == nil {
			g.left = map[string]*allowance{}
		}
		planned := e.Job.ModelCalls
		if !e.Job.Planned {
			planned = spareCalls
		}
		g.left[e.Task] = &allowance{
			answers:  max(planned, g.limits.Steps) + spareAnswers,
			failures: (planned+1)*g.limits.Attempts + planned + spareFailures,
			calls:    spareCalls,
		}
	case event.KindSettled:
		delete(g.left, e.Task)
	case event.KindReply:
		left := g.left[e.Task]
		if left == nil {
			return
		}
		left.calls--
		if e.Reply.Failed {
			left.failures--
		} else if e.Reply.Answer != nil {
			left.answers--
		}
		if min(left.answers, left.failures, left.calls) < 0 {
			g.halt(e.Start)
		}
	}
}
