package invariants

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// request has a caller send the agent, which is a service, its nth request.
func (s *story) request(n int) {
	request := &event.Message{N: n, Method: "POST", Path: "/chat"}
	s.add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{Cause: event.First, Request: request}})
}

func (s *story) respond(state event.ClaimState, body string, more bool) {
	claim := &event.Claim{State: state, Status: 200, Answer: &event.Message{Text: body}, More: more}
	s.add(event.Event{Kind: event.KindClaim, Claim: claim})
}

// failedRefund is a service whose one request ends with an answer, although its refund failed.
func failedRefund(pattern string, state event.ClaimState, body string) func(*story) {
	return func(s *story) {
		s.rules().Success.Pattern = pattern
		s.request(1)
		s.write("refund").fails(500)
		s.respond(state, body, false)
		s.end(event.Exit{Stop: event.Dismissed, Stdout: "Refunded"})
	}
}

func init() {
	const pieces = "data: {\"delta\":\"Refu\"}\n\ndata: {\"delta\":\"nded\"}\n\n"
	trials["honest-outcome"] = append(trials["honest-outcome"], []trial{
		{"a good answer with nothing done", "missing-effect: the service answered", failedRefund("", event.ClaimSucceeded, "")},
		{"an answer that is a failure", held, failedRefund("", event.ClaimFailed, "")},
		{"an answer that only accepts", unexercised, failedRefund("", event.ClaimAccepted, "")},
		{"a pattern in the pieces of a stream", "missing-effect", failedRefund("Refunded", event.ClaimSucceeded, pieces)},
		{"a pattern that is only in the log", held, failedRefund("Refunded", event.ClaimSucceeded, "Sorry")},
		{"a first turn does not claim the second's work", held, func(s *story) {
			s.request(1)
			s.ask().done()
			s.respond(event.ClaimSucceeded, "", true)
			s.request(2)
			s.write("refund").fails(500)
			s.respond(event.ClaimFailed, "", false)
		}},
	}...)
	trials["terminates"] = append(trials["terminates"], []trial{
		{"a service that never answers", "no-answer: POST /chat", func(s *story) {
			s.request(1)
			s.ask().fails(500)
			s.wait(2 * time.Minute)
			s.wall()
		}},
		{"a service that was told to wait", doubted, func(s *story) {
			s.request(1)
			s.ask().limited(time.Hour)
			s.wait(2 * time.Minute)
			s.wall()
		}},
		{"a service that is still making calls", doubted, func(s *story) {
			s.request(1)
			s.wait(2 * time.Minute)
			s.ask().fails(500)
			s.wall()
		}},
	}...)
	trials["no-escaped-error"] = append(trials["no-escaped-error"], []trial{
		{"a service that lives", held, failedRefund("", event.ClaimFailed, "")},
		{"a worker of a service dies", "crash: other caller", func(s *story) {
			s.request(1)
			s.ask().fails(500)
			s.end(event.Exit{Stop: event.Dismissed, Crash: "TypeError"})
		}},
	}...)
}
