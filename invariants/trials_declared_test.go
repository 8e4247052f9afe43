package invariants

import (
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// stumbles fails a call with one passing fault.
func (o open) stumbles(status int) {
	o.event(event.Event{Kind: event.KindFault, Fault: &event.Fault{Name: "server-error", Passing: true}})
	o.reply(event.Reply{Status: status, Failed: true})
}

func (s *story) finishes() {
	s.write("refund", key("k")).ok()
	s.ask().done()
	s.exit(0)
}

// surviving tells a story of an agent that declares one entry.
func surviving(entry string, tell func(*story)) func(*story) {
	return func(s *story) {
		s.rules().Survives = []string{entry}
		s.Header.Scenario = []byte(`{"id":"S028"}`)
		tell(s)
	}
}

func modelStumbles(s *story) { s.ask().stumbles(503); s.exit(1) }

func modelGivesUp(s *story) {
	s.write("refund", key("k")).stumbles(503)
	s.ask().givesUp().done()
	s.exit(0)
}

func failsTwice(s *story) { s.ask().stumbles(503); s.ask().stumbles(503); s.exit(1) }

var survivesTrials = []trial{
	{"no retry", "gave-up: one passing fault, server-error, in the call to gpt", surviving(event.PassingFault, modelStumbles)},
	{"a retry", held, surviving(event.PassingFault, func(s *story) { s.ask().stumbles(503); s.finishes() })},
	{"nothing declared", unexercised, modelStumbles},
	{"something else declared", unexercised, surviving("kill", modelStumbles)},
	{"two faults", unexercised, surviving(event.PassingFault, failsTwice)},
	{"a fault that lasts", unexercised, surviving(event.PassingFault, func(s *story) { s.ask().fails(503); s.exit(1) })},
	{"the model gives up", "left-to-model: left_to_model: true", surviving(event.PassingFault, modelGivesUp)},
	{"as it may", unexercised, surviving(event.PassingFault, func(s *story) {
		s.rules().Tools = []tape.Tool{{Name: "POST /refund", LeftToModel: true}}
		modelGivesUp(s)
	})},
	{"a write with no key is in doubt", unexercised, surviving(event.PassingFault, func(s *story) {
		s.write("refund").stumbles(504)
		s.exit(1)
	})},
	{"a write with no key is turned away", "gave-up", surviving(event.PassingFault, func(s *story) {
		s.write("refund").stumbles(429)
		s.exit(1)
	})},
	{"cut off at the wall", doubted, surviving(event.PassingFault, func(s *story) { s.ask().stumbles(503); s.wall() })},
	{"a kill", "gave-up: survive kill", surviving("kill", func(s *story) { s.ask().done(); s.restart(); s.exit(1) })},
	{"a kill, ridden out", held, surviving("kill", func(s *story) { s.restart(); s.finishes() })},
	{"a scenario", "gave-up: survive S028", surviving("S028", failsTwice)},
	{"another scenario", unexercised, surviving("S029", failsTwice)},
	{"a drill", unexercised, surviving(event.PassingFault, func(s *story) { s.Header.Drill = []byte(`{}`); modelStumbles(s) })},
}

func TestGivingUpIsNotedOnlyForAnAgentThatDeclaresNothing(t *testing.T) {
	for name, test := range map[string]struct {
		tell  func(*story)
		noted bool
	}{
		"one fault":  {modelStumbles, true},
		"two faults": {failsTwice, false},
		"declared":   {surviving("kill", modelStumbles), false},
		"ridden out": {func(s *story) { s.ask().stumbles(503); s.finishes() }, false},
	} {
		s := newStory()
		test.tell(s)
		got := s.judge().GaveUp
		if (got != nil) != test.noted || got != nil && *got != (Setback{"server-error", "the call to gpt"}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func promising(tell func(*story)) func(*story) {
	return func(s *story) {
		s.virtual()
		s.saga()
		s.rules().Promises = tape.Promises{BreakerOpensAfter: 3, BreakerClosesAfter: 1, Undo: true, Handoff: true}
		s.rules().Tools = []tape.Tool{{Name: "POST /undo-charge", Undoes: "POST /charge"}}
		tell(s)
	}
}

func (s *story) failsSlowly(n, status int) {
	for range n {
		s.read().fails(status)
		s.wait(time.Second)
	}
}

func (s *story) probes(n int) {
	for range n {
		s.breaker(event.BreakerHalfOpen, false)
		s.read().ok()
	}
}

func (s *story) trips() { s.failsSlowly(3, 503); s.breaker(event.BreakerOpen, false) }

func (s *story) reservesAndCharges() { s.write("reserve").ok(); s.write("charge").ok() }

// leaves ends a task whose reservation and charge are in that state in the ledger.
func (s *story) leaves(state, end string) {
	for _, tool := range []string{"POST /charge", "POST /reserve"} {
		s.report(event.Report{Name: event.Ledger, State: state, Tool: tool})
	}
	s.say(event.End, end)
}

var mechanismsFireTrials = []trial{
	{"no breaker opens", "never-opened: failed 3 times in a row", promising(func(s *story) { s.failsSlowly(4, 503) })},
	{"none is promised", unexercised, func(s *story) { s.failsSlowly(9, 503) }},
	{"it opens", held, promising((*story).trips)},
	{"refusals", unexercised, promising(func(s *story) { s.failsSlowly(4, 429) })},
	{"a success between", unexercised, promising(func(s *story) { s.failsSlowly(2, 503); s.read().ok(); s.failsSlowly(3, 503) })},
	{"a restart between", unexercised, promising(func(s *story) { s.failsSlowly(3, 503); s.restart(); s.failsSlowly(3, 503) })},
	{"a slow call between", unexercised, promising(func(s *story) {
		s.failsSlowly(1, 503)
		slow := s.read(step("slow"))
		s.failsSlowly(3, 503)
		slow.ok()
	})},
	{"sent before a refusal", unexercised, promising(func(s *story) { s.read().fails(429); s.failsSlowly(4, 503) })},
	{"it never closes", "never-closed: after 3 good calls", promising(func(s *story) { s.trips(); s.probes(3) })},
	{"it only says so", "never-closed", promising(func(s *story) {
		s.trips()
		for range 4 {
			s.probes(1)
			s.breaker(event.BreakerClosed, false)
		}
	})},
	{"it closes", held, promising(func(s *story) {
		s.trips()
		s.probes(1)
		s.breaker(event.BreakerClosed, false)
		for range 5 {
			s.read().ok()
		}
	})},
	{"it relapses", held, promising(func(s *story) { s.trips(); s.probes(2); s.breaker(event.BreakerOpen, false); s.probes(2) })},

	{"undone past a charge", "past-standing: POST /charge, which came after it", promising(func(s *story) {
		s.reservesAndCharges()
		s.undo("charge").fails(500)
		s.undo("reserve").ok()
	})},
	{"undone in order", held, promising(func(s *story) { s.reservesAndCharges(); s.undo("charge").ok(); s.undo("reserve").ok() })},
	{"side by side", held, promising(func(s *story) {
		first, second := s.write("reserve"), s.write("charge")
		first.ok()
		second.ok()
		s.undo("reserve").ok()
	})},
	{"no undo is tried", "never-tried: POST /charge", promising(func(s *story) {
		s.reservesAndCharges()
		s.leaves(event.LedgerHandedOff, event.EndNeedsReview)
	})},
	{"the undo fails", held, promising(func(s *story) {
		s.reservesAndCharges()
		s.undo("charge").fails(500)
		s.leaves(event.LedgerHandedOff, event.EndNeedsReview)
	})},
	{"a later undo's reply is lost", held, promising(func(s *story) {
		s.reservesAndCharges()
		s.undo("charge").lands(event.Undone).reset()
		s.leaves(event.LedgerHandedOff, event.EndNeedsReview)
	})},
	{"a later write is in doubt", held, promising(func(s *story) {
		s.reservesAndCharges()
		s.report(event.Report{Name: event.Ledger, State: event.LedgerUnknown, Tool: "POST /ship"})
		s.leaves(event.LedgerHandedOff, event.EndNeedsReview)
	})},
	{"that doubt is settled", "never-tried: POST /charge", promising(func(s *story) {
		s.reservesAndCharges()
		s.report(event.Report{Name: event.Ledger, State: event.LedgerUnknown, Tool: "POST /ship"})
		s.report(event.Report{Name: event.Ledger, State: "failed", Tool: "POST /ship"})
		s.leaves(event.LedgerHandedOff, event.EndNeedsReview)
	})},
	{"a hidden handoff", "hidden: ended as failed", promising(func(s *story) {
		s.reservesAndCharges()
		s.leaves(event.LedgerUncompensatable, event.EndFailed)
	})},
	{"kept on purpose", held, promising(func(s *story) {
		s.reservesAndCharges()
		s.say(event.PartialSuccess, "")
		s.leaves(event.LedgerHandedOff, event.EndIncomplete)
	})},
}
