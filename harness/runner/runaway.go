package runner

import (
	"cmp"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// Each of these is well past the point at which an invariant has broken.
const (
	spareAnswers  = 60
	spareAttempts = 10 // at each call, where no limit is declared
	spareFailures = 200
	spareCalls    = 50_000
)

// A runawayGuard cuts off an agent that loops or retries without end, which
// would otherwise fill the tape until the wall.
type runawayGuard struct {
	limits tape.Limits
	halt   func(start int)
	tasks  map[string]*guardedTask
}

// Each start gets the whole allowance, because a sound agent may begin its plan again.
type guardedTask struct {
	whole allowance
	left  map[int]allowance // by start
}

type allowance struct{ answers, failures, calls int }

func (g *runawayGuard) observe(e *event.Event) {
	switch e.Kind {
	case event.KindTask:
		g.tasks[e.Task] = &guardedTask{whole: g.allow(e.Job), left: map[int]allowance{}}
	case event.KindSettled:
		delete(g.tasks, e.Task)
	case event.KindReply:
		if task := g.tasks[e.Task]; task != nil && !task.spend(e.Start, e.Reply) {
			g.halt(e.Start)
		}
	}
}

func (g *runawayGuard) allow(job *event.Job) allowance {
	planned := job.ModelCalls
	if !job.Planned {
		planned = spareCalls
	}
	return allowance{
		answers:  max(planned, g.limits.Steps) + spareAnswers,
		failures: (planned+len(job.Effects))*cmp.Or(g.limits.Attempts, spareAttempts) + spareFailures,
		calls:    spareCalls,
	}
}

// spend counts a reply, and reports whether its start may go on.
func (t *guardedTask) spend(start int, reply *event.Reply) bool {
	left, begun := t.left[start]
	if !begun {
		left = t.whole
	}
	left.calls--
	if reply.Failed {
		left.failures--
	} else if reply.Answer != nil {
		left.answers--
	}
	t.left[start] = left
	return min(left.answers, left.failures, left.calls) >= 0
}
