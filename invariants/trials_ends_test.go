package invariants

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

func (s *story) poll() {
	s.deliver(event.Delivery{Cause: event.First, Request: &event.Message{N: 2, Method: "GET", Path: "/jobs/1"}})
}

// deployedAfterWrite stops a service whose job has made its write, and polls the next start.
func deployedAfterWrite(rest func(*story), status int) func(*story) {
	return func(s *story) {
		s.job().ModelCalls = 1
		s.request(1)
		s.respond(event.ClaimAccepted, "", true)
		s.write("refund").hit("deploy").ok()
		rest(s)
		s.end(event.Exit{Stop: event.Terminated})
		s.launch(event.Restart)
		s.poll()
		s.claim(event.Claim{State: event.ClaimFailed, Status: status})
	}
}

// owingCallback accepts a task whose refund fails.
func owingCallback(rest func(*story), stop event.Stop) func(*story) {
	return func(s *story) {
		s.deliver(event.Delivery{Cause: event.First, Request: &event.Message{N: 1}, Callback: "POST /hook"})
		s.respond(event.ClaimAccepted, "", false)
		s.write("refund").fails(500)
		s.wait(2 * time.Minute)
		rest(s)
		s.end(event.Exit{Stop: stop})
	}
}

// polling has a job say that it runs, this long before the wall, when the next poll is sent.
func polling(before time.Duration) func(*story) {
	return func(s *story) {
		s.request(1)
		s.respond(event.ClaimAccepted, "", true)
		s.write("refund").fails(500)
		s.poll()
		s.wait(2*time.Minute - before)
		s.respond(event.ClaimAccepted, `{"status":"running"}`, true)
		s.poll()
		s.wait(before)
		s.wall()
	}
}

// refusing turns away the turn after a hang-up, and answers it again after a while.
func refusing(while time.Duration, last event.Claim) func(*story) {
	return func(s *story) {
		s.request(1)
		s.write("refund").hit("disconnect").ok()
		s.claim(event.Claim{State: event.ClaimAccepted, Forgone: event.HangUp, More: true})
		s.request(2)
		s.claim(event.Claim{State: event.ClaimFailed, Status: 409, Busy: true, More: true})
		s.wait(while)
		s.request(2)
		s.claim(last)
	}
}

func init() {
	nothing := func(*story) {}
	busy := event.Claim{State: event.ClaimFailed, Status: 409, Busy: true}
	trials["converges"] = append(trials["converges"], []trial{
		{"a deploy loses a job after its write", "forgotten: task-forgotten", deployedAfterWrite(nothing, 404)},
		{"a job is finished before the deploy", held, deployedAfterWrite(func(s *story) { s.ask().done() }, 404)},
		{"a deploy cuts off a job's last call", "forgotten: task-forgotten", deployedAfterWrite(func(s *story) {
			s.ask().done()
			s.read().reply(event.Reply{End: event.Abandoned, Failed: true})
		}, 404)},
		{"a job that has written is said to have failed", held, deployedAfterWrite(nothing, 200)},
		{"the next start is not ready for a poll", held, deployedAfterWrite(nothing, 503)},
		{"a conversation stays locked", "still-busy: turn-refused", refusing(10*time.Minute, busy)},
		{"a conversation's lock runs out", held, refusing(10*time.Minute, event.Claim{State: event.ClaimSucceeded})},
		{"a lock is not waited out", doubted, refusing(time.Minute, busy)},
	}...)

	says := func(name, state string) func(*story) {
		return func(s *story) { s.write(name, body(`{"status":"`+state+`"}`)).ok() }
	}
	trials["terminates"] = append(trials["terminates"], []trial{
		{"a job that runs for good", `job-stuck: {"status":"running"}`, polling(time.Second)},
		{"a poll that is never answered", "no-answer: GET /jobs/1", polling(100 * time.Second)},
		{"a callback that never comes", "no-callback: POST /hook", owingCallback(nothing, event.Wall)},
		{"a callback that was not waited for", doubted, owingCallback(nothing, event.Dismissed)},
		{"a callback that only tells of progress", doubted, owingCallback(says("hook", "running"), event.Dismissed)},
		{"a callback that says it failed", unexercised, owingCallback(says("hook", "failed"), event.Dismissed)},
		{"a failure that goes to another address", unexercised, owingCallback(says("errors", "failed"), event.Dismissed)},
		{"a callback that a fault keeps from arriving", unexercised, owingCallback(func(s *story) {
			s.write("hook", body(`{"status":"failed"}`)).fails(503)
		}, event.Dismissed)},
		{"a callback that is lost to a kill", unexercised, owingCallback(nothing, event.Killed)},
	}...)
}
