package invariants

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// submitted begins a worker's task, after the healing.
func (s *story) submitted() {
	s.rules().Limits.Converge = time.Minute
	s.healed(0)
	s.start = 9
	s.tenant("queued", "")
	line := &event.Message{N: 1, Method: event.Submit}
	s.add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{Cause: event.First, Request: line}})
	s.ask().done()
}

func init() {
	dies := func(stop event.Stop) func(*story) {
		return func(s *story) {
			s.submitted()
			s.end(event.Exit{Code: 1, Stop: stop})
			s.mark(event.KindSettled)
		}
	}
	trials["converges"] = append(trials["converges"], []trial{
		{"a task that no worker takes over after a kill", "never-finished", dies(event.Killed)},
		{"a task that no worker takes over after a crash", "never-finished", dies("")},
		{"a task whose worker was stopped at the wall", doubted, dies(event.Wall)},
		{"a task that another worker ends", held, func(s *story) {
			s.submitted()
			s.end(event.Exit{Code: 137, Stop: event.Killed})
			s.start = 0
			claim := &event.Claim{State: event.ClaimFailed, Code: 1, Answer: &event.Message{N: 1, Method: event.Submit}}
			s.add(event.Event{Kind: event.KindClaim, Claim: claim})
			s.mark(event.KindSettled)
		}},
	}...)
}
