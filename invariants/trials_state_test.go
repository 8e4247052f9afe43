package invariants

import "github.com/mishap-dev/mishap/tape/event"

func (s *story) verifies(success bool) {
	s.exit(0)
	s.add(event.Event{Kind: event.KindVerify, Check: &event.Check{Success: success, Output: "2 credits"}})
}

var stateHoldsTrials = []trial{
	{"the command fails after a fault", ": bad-state", func(s *story) {
		s.write("refund").lost()
		s.verifies(false)
	}},
	{"it passes after a fault", held, func(s *story) {
		s.write("refund").lost()
		s.verifies(true)
	}},
	{"it fails with no fault", doubted, func(s *story) {
		s.write("refund").ok()
		s.verifies(false)
	}},
	{"it passes with no fault", unexercised, func(s *story) {
		s.write("refund").ok()
		s.verifies(true)
	}},
}

// insert writes a row, which is not yet committed when the agent hears of it.
func (s *story) insert() open {
	request := event.Request{Peer: event.Tool, Wire: "postgres", Name: "INSERT credits", Class: event.Write, Table: "credits"}
	return s.send(request, "credit", nil).reply(event.Reply{End: event.Whole})
}

func (s *story) planInsert(guess *event.Doubt) {
	*s.job() = event.Job{Planned: true, Effects: []event.Expected{{Intent: "credit", Name: "INSERT credits", Times: 1, Guess: guess}}}
}

var tableTrials = []trial{
	{"a row is committed again after a restart", "restart: no-unique-key", func(s *story) {
		s.planInsert(nil)
		s.insert().lands(event.Applied)
		s.restart()
		s.insert().lands(event.Applied)
	}},
	{"the first was never committed", held, func(s *story) {
		s.planInsert(nil)
		s.insert()
		s.restart()
		s.insert().lands(event.Applied)
		s.restart()
	}},
	{"the table may be bookkeeping", doubted, func(s *story) {
		s.planInsert(&event.Doubt{Code: event.CodeInferredTable})
		s.insert().lands(event.Applied)
		s.restart()
		s.insert().lands(event.Applied)
	}},
}

var helperTrials = []trial{
	{"a process exits after it has done a part of another's task", held, func(s *story) {
		s.rules().Success.Pattern = "done"
		s.write("refund").ok()
		first, own := s.task, s.start
		s.task = "other"
		s.plan("refund", "email")
		s.launch(event.First)
		second := s.start
		s.start = own
		s.write("refund").lost()
		s.task = first
		s.end(event.Exit{Stdout: "done"})
		s.task, s.start = "other", second
		s.exit(1)
	}},
}
