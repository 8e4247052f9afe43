package process

import (
	"cmp"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// The pauses before a refused turn is sent again, which double.
const firstRetryPause, lastRetryPause = time.Second, time.Minute

// A refusedTurn is one that a quiet service turns away as busy after a move of the caller's. It is sent
// again until the time to converge has passed, since a lock may have a time limit. The zero value has had no refusal.
type refusedTurn struct {
	pause, deadline time.Duration
	// since is in real time.
	since time.Time
}

// findsBusy reports whether an answer is such a refusal. A repeat is not judged: it may be refused for good, as a duplicate.
func (p *playing) findsBusy(claim *event.Claim) bool {
	return p.task.ID == runner.MainTask && p.interruptions.moved.Load() &&
		(p.cause == event.First || p.refusal.pause > 0) && p.FindsBusy(claim)
}

// mayRetry reports whether a turn that was sent at that time, and refused, gets another try.
// With no declared time, a service whose waiting cannot be skipped gets only the wall.
func (p *playing) mayRetry(sent time.Duration) bool {
	r := p.refusal
	return r.pause == 0 || sent < r.deadline && (p.Run.Limits().Converge > 0 || time.Since(r.since) < p.wall)
}

// awaitRetry reports false if the run ends first.
func (p *playing) awaitRetry() bool {
	r, clock := p.refusal, p.Run.Proxy.Clock
	if r.pause == 0 {
		r.since, r.deadline = time.Now(), clock.Now()+cmp.Or(p.Run.Limits().Converge, history.DefaultConverge)
	}
	r.pause = min(max(2*r.pause, firstRetryPause), lastRetryPause)
	return clock.Rest(p.Run.Context, min(r.pause, r.deadline-clock.Now()), nil)
}
