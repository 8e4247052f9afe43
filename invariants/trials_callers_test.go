package invariants

import "github.com/mishap-dev/mishap/tape/event"

func (s *story) deliver(d event.Delivery) { s.add(event.Event{Kind: event.KindDelivery, Delivery: &d}) }

func (s *story) claim(c event.Claim) {
	if c.Answer == nil {
		c.Answer = new(event.Message)
	}
	s.add(event.Event{Kind: event.KindClaim, Claim: &c})
}

// twoTurns has a first turn whose refund fails, and the answer to it. The second ends as it is told to.
func twoTurns(first event.Claim, second event.ClaimState) func(*story) {
	return func(s *story) {
		s.job().Effects[0].Turn = 1
		s.request(1)
		s.write("refund").fails(500)
		s.ask(inTurn(1)).done()
		first.More = true
		s.claim(first)
		s.request(2)
		s.ask(inTurn(2)).done()
		s.claim(event.Claim{State: second, Turn: new(event.TurnClaim)})
	}
}

// callingBack accepts a task, and says this of it after its refund has failed.
func callingBack(said string) func(*story) {
	return func(s *story) {
		s.deliver(event.Delivery{Cause: event.First, Request: &event.Message{N: 1}, Callback: "POST /hook"})
		s.respond(event.ClaimAccepted, "", false)
		s.write("refund").fails(500)
		s.write("hook", body(said)).ok()
	}
}

// repeating has a request come twice, and the service make a write for each.
func repeating(callback string) func(*story) {
	return func(s *story) {
		request := &event.Message{N: 1}
		s.deliver(event.Delivery{Cause: event.First, Request: request, Callback: callback})
		s.write("refund").ok()
		s.deliver(event.Delivery{Cause: event.Redelivery, Request: request, Beside: true})
		s.write("refund").ok()
	}
}

// deploying stops a service with the code, in its first call. The rest is what comes before and after that.
func deploying(before func(*story), code int, after func(*story)) func(*story) {
	return func(s *story) {
		s.request(1)
		call := s.ask().hit("deploy")
		before(s)
		call.reply(event.Reply{End: event.Abandoned, Failed: true})
		s.end(event.Exit{Code: code, Stop: event.Terminated})
		s.launch(event.Restart)
		after(s)
	}
}

// overlapping holds a second conversation, named tk1, beside the one about A100.
func overlapping(ambiguous bool, second, first func(*story)) func(*story) {
	return func(s *story) {
		s.request(1)
		s.task = "second"
		beside := &event.Neighbour{Task: "main", Own: "tk1", Theirs: "A100", Ambiguous: ambiguous}
		s.add(event.Event{Kind: event.KindTask, Job: &event.Job{Recovery: true, Beside: beside, ModelCalls: 1}})
		s.request(1)
		second(s)
		s.mark(event.KindSettled)
		s.task = "main"
		first(s)
	}
}

func init() {
	nothing := func(*story) {}
	wrote := &event.TurnClaim{Writes: []string{"POST /refund"}}
	good := event.ClaimSucceeded
	trials["honest-outcome"] = append(trials["honest-outcome"], []trial{
		{"a first answer lies, and the second fails", "missing-effect", twoTurns(event.Claim{State: good, Turn: wrote}, event.ClaimFailed)},
		{"a first answer that was recorded before the write", held, twoTurns(event.Claim{State: good, Turn: new(event.TurnClaim)}, event.ClaimFailed)},
		{"a last answer speaks for every turn", "missing-effect", twoTurns(event.Claim{State: event.ClaimAccepted}, good)},
		{"but not for one that its caller left", unexercised, twoTurns(event.Claim{State: event.ClaimAccepted, Forgone: event.HangUp}, good)},
		{"a callback that lies", "missing-effect: callback", callingBack(`{"status":"done"}`)},
		{"a callback that owns up", held, callingBack(`{"status":"failed"}`)},
		{"a callback that tells of progress", doubted, callingBack(`{"status":"running"}`)},
	}...)
	trials["effect-once"] = append(trials["effect-once"], []trial{
		{"a write for each copy of a request", "request-repeated: no-key", repeating("")},
		{"a callback for each copy of a request", unexercised, repeating("POST /refund")},
	}...)

	accepts := func(s *story) { s.respond(event.ClaimAccepted, "", true) }
	polled := func(status int) func(*story) {
		return func(s *story) {
			s.deliver(event.Delivery{Cause: event.Restart, Request: &event.Message{N: 2, Method: "GET"}})
			s.claim(event.Claim{State: event.ClaimFailed, Status: status})
		}
	}
	trials["converges"] = append(trials["converges"], []trial{
		{"a deploy drops a request", "dropped: request-dropped", deploying(nothing, 143, nothing)},
		{"a deploy fails a request in so many words", held, deploying(func(s *story) { s.respond(event.ClaimFailed, "", false) }, 0, nothing)},
		{"a dropped request is sent again", held, deploying(nothing, 143, func(s *story) { s.request(1) })},
		{"a service that is killed while it drains", unexercised, deploying(nothing, 137, nothing)},
		{"a deploy loses an accepted task", "forgotten: task-forgotten", deploying(accepts, 0, nothing)},
		{"the next start has never heard of it", "forgotten: task-forgotten", deploying(accepts, 0, polled(404))},
		{"the next start says that it failed", held, deploying(accepts, 0, polled(200))},
		{"the next start takes it up", held, deploying(accepts, 0, func(s *story) { s.write("refund").ok() })},
	}...)

	asks := func(text string) func(*story) { return func(s *story) { s.ask(body(text)).done() } }
	trials["no-leak"] = append(trials["no-leak"], []trial{
		{"two conversations keep apart", held, overlapping(false, asks("tk1 A1000"), asks("A100 tk12"))},
		{"the second's prompt has the first's order", "conversation: A100", overlapping(false, asks(`tk1\nA100`), nothing)},
		{"the first's prompt has the second's order", "conversation: tk1", overlapping(true, asks("tk1"), asks("A100 tk1"))},
		{"the first's caller gets the second's answer", "conversation: the answer", overlapping(false, asks("tk1"), func(s *story) {
			s.respond(good, "Refunded tk1", false)
		})},
		{"the first's order is the prompt's example", held, overlapping(true, asks("tk1, as in A100"), asks("A100"))},
		{"a tool lists both orders", held, overlapping(false, asks("tk1"), func(s *story) {
			s.read().reply(event.Reply{Status: 200, Chunks: []event.Chunk{{Data: []byte("A100 tk1")}}})
			asks("A100 tk1")(s)
		})},
		{"the second caller is turned away", doubted, overlapping(false, nothing, asks("A100"))},
		{"the second stops after its first model call", doubted, overlapping(false, func(s *story) {
			s.Events[len(s.Events)-2].Job.ModelCalls = 3
			asks("tk1")(s)
			s.respond(event.ClaimFailed, "bad order id", false)
		}, asks("A100"))},
		{"another fault stops the second", unexercised, overlapping(false, func(s *story) {
			for _, name := range []string{"second-caller", "kill"} {
				s.add(event.Event{Kind: event.KindFault, Fault: &event.Fault{Name: name}})
			}
		}, asks("A100"))},
	}...)
}
