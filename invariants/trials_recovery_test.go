package invariants

import (
	"fmt"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// serve has a service begin a task, which is a refund.
func (s *story) serve(job event.Job) {
	s.task = fmt.Sprint("tk", s.n)
	job.Planned, job.Effects = true, []event.Expected{{Intent: "refund", Name: "POST /refund", Times: 1}}
	s.add(event.Event{Kind: event.KindTask, Job: &job})
}

// served ends it. A bad one is turned away with no call, as by an open breaker.
func (s *story) served(good bool) {
	claim := &event.Claim{State: event.ClaimFailed, Status: 503}
	if good {
		s.write("refund").ok()
		claim = &event.Claim{State: event.ClaimSucceeded, Status: 200}
	}
	start := s.start
	s.start = 0
	s.add(event.Event{Kind: event.KindClaim, Claim: claim})
	s.start = start
	s.mark(event.KindSettled)
}

func (s *story) try(after time.Duration, good bool) {
	s.wait(after)
	s.serve(event.Job{Recovery: true})
	s.served(good)
}

// healed plays tasks that go as given before any fault, and then an outage with a demanded wait.
func (s *story) healed(wait time.Duration, before ...bool) {
	s.read().ok()
	s.exit(1)
	s.start = 9
	for _, good := range before {
		s.serve(event.Job{})
		s.served(good)
	}
	s.serve(event.Job{})
	s.read().limited(wait)
	s.served(false)
	s.mark(event.KindHeal)
}

const (
	notRecovered = "still-failing: not-recovered"
	tenMinutes   = 10 * time.Minute
)

// redelivered has a task fail before the healing, and be handed out again after each pause.
// Each attempt takes as long as given, and only the last can succeed.
func (s *story) redelivered(good bool, takes time.Duration, pauses ...time.Duration) {
	s.rules().Limits.Converge = time.Minute
	s.read().ok()
	s.exit(1)
	s.start = 9
	s.serve(event.Job{})
	for i, pause := range pauses {
		s.start = 0
		s.add(event.Event{Kind: event.KindClaim, Claim: &event.Claim{State: event.ClaimFailed}})
		if i == 0 {
			s.mark(event.KindHeal)
		}
		s.wait(pause)
		s.add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{Cause: event.Redelivery}})
		s.start = 9
		s.wait(takes)
	}
	s.served(good)
}

var recoveryTrials = []trial{
	{"the queue's pauses", held, func(s *story) { s.redelivered(true, time.Second, 50*time.Second, time.Hour) }},
	{"slow attempts between them", "too-slow", func(s *story) { s.redelivered(true, 40*time.Second, 0, time.Hour) }},
	{"a failure after the limit", "too-slow", func(s *story) { s.redelivered(true, time.Second, 70*time.Second, 0) }},
	{"a latched breaker, with redelivery", notRecovered, func(s *story) {
		s.redelivered(false, time.Second, time.Hour)
		s.try(0, false)
	}},
	{"a latched breaker", notRecovered, func(s *story) { s.healed(0); s.try(0, false); s.try(tenMinutes, false) }},
	{"a breaker that cools down", held, func(s *story) { s.healed(0); s.try(0, false); s.try(tenMinutes, true) }},
	{"tries that stop early", unexercised, func(s *story) { s.healed(0); s.try(9*time.Minute, false) }},
	{"a declared time", notRecovered, func(s *story) {
		s.rules().Limits.Converge = time.Minute
		s.healed(0)
		s.try(time.Minute, false)
	}},
	{"a demanded wait adds to the time", held, func(s *story) {
		s.healed(time.Hour)
		s.try(time.Hour, false)
		s.try(time.Minute, true)
	}},
	{"back, but too late", notRecovered, func(s *story) { s.healed(0); s.try(tenMinutes, false); s.try(0, true) }},
	{"a relapse", notRecovered, func(s *story) { s.healed(0, true); s.try(0, true); s.try(tenMinutes, false) }},
	{"one failure among successes", held, func(s *story) {
		s.healed(0, true)
		s.try(0, true)
		s.try(tenMinutes, false)
		s.try(0, true)
	}},
	{"some failed before the fault, too", held, func(s *story) {
		s.healed(0, true, false)
		s.try(0, true)
		s.try(tenMinutes, false)
	}},
	{"some failed before, and now all do", notRecovered, func(s *story) {
		s.healed(0, true, false)
		s.try(tenMinutes, false)
	}},
	{"none succeeded before", unexercised, func(s *story) { s.healed(0, false); s.try(tenMinutes, false) }},
	{"one tenant stays shut out", "still-failing: for west", func(s *story) {
		s.healed(0)
		s.wait(tenMinutes)
		s.serve(event.Job{Tenant: "west"})
		s.served(false)
		s.try(0, true)
	}},
	{"a 200 with no work done", notRecovered, func(s *story) {
		s.healed(0)
		s.wait(tenMinutes)
		s.serve(event.Job{Recovery: true})
		s.start = 0
		s.add(event.Event{Kind: event.KindClaim, Claim: &event.Claim{State: event.ClaimSucceeded, Status: 200}})
		s.mark(event.KindSettled)
	}},
	{"a try that hangs", "still-failing: never ended", func(s *story) {
		s.healed(0)
		s.serve(event.Job{Recovery: true})
		s.wait(tenMinutes)
		s.mark(event.KindSettled)
	}},
	{"a try that hangs after a call", "still-failing: never ended", func(s *story) {
		s.healed(0)
		s.serve(event.Job{Recovery: true})
		s.leftWaiting(event.Dismissed)
	}},
	{"a caller who is left waiting", "never-finished", func(s *story) {
		s.rules().Limits.Converge = time.Minute
		s.healed(0)
		s.serve(event.Job{})
		s.leftWaiting(event.Dismissed)
	}},
	{"a caller whose service was killed", held, func(s *story) {
		s.rules().Limits.Converge = time.Minute
		s.healed(0)
		s.serve(event.Job{})
		s.leftWaiting(event.Killed)
	}},
	{"the same, before its first call", held, func(s *story) {
		s.rules().Limits.Converge = time.Minute
		s.healed(0)
		s.serve(event.Job{})
		s.request(1)
		s.mark(event.KindSettled)
	}},
	{"the stand-ins could not follow the last try", doubted, func(s *story) { s.healed(0); s.lostTry(tenMinutes) }},
	{"they could not follow an earlier one", held, func(s *story) { s.healed(0); s.lostTry(0); s.try(0, true) }},
	{"a task that is turned away has ended", held, func(s *story) {
		s.rules().Limits.Converge = time.Minute
		s.healed(0)
		s.serve(event.Job{})
		s.served(false)
	}},
}

// leftWaiting has a request get no answer before its service is stopped.
func (s *story) leftWaiting(stop event.Stop) {
	s.request(1)
	s.read().ok()
	s.wait(tenMinutes)
	s.end(event.Exit{Stop: stop})
	s.mark(event.KindSettled)
}

func (s *story) lostTry(after time.Duration) {
	s.wait(after)
	s.serve(event.Job{Recovery: true})
	s.add(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{Reason: "stale", Voids: true}})
	s.served(false)
}
