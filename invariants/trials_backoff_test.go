package invariants

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

const ms = time.Millisecond

// retried fails a read, and again after each of the pauses.
func (s *story) retried(status int, pauses ...time.Duration) {
	s.read().fails(status)
	for _, pause := range pauses {
		s.wait(pause)
		s.read().fails(status)
	}
}

// crowd makes the story a drill whose tasks each retry a read.
func (s *story) crowd(tasks int, pauses func(task time.Duration) []time.Duration) {
	s.Header.Drill = []byte(`{}`)
	for i := range tasks {
		s.tenant(fmt.Sprint("task-", i), "")
		s.retried(503, pauses(time.Duration(i))...)
	}
}

func fixedPauses(time.Duration) []time.Duration { return []time.Duration{time.Second, 2 * time.Second} }

// eachDiffers fails three model calls in a row, which differ as the option says.
func eachDiffers(differ func(n string) option) func(*story) {
	return func(s *story) {
		for _, n := range []string{"1", "2", "3"} {
			s.ask(differ(n)).fails(429)
		}
	}
}

// sampled makes the good run send the same read three times.
func (s *story) sampled() {
	first := s.read()
	first.ok()
	s.Header.Recording = slices.Repeat([]event.Event{{Kind: event.KindRequest, Request: first.request}}, 3)
}

var retryBackoffTrials = []trial{
	{"twice at once after a 503", "no-pause: got a 503", func(s *story) { s.retried(503, 0, 0) }},
	{"after a 429", "no-pause: got a 429", func(s *story) { s.retried(429, 0, 0) }},
	{"with no plan", "no-pause", func(s *story) { s.recorded(); s.retried(500, 0, 0) }},
	{"on a slow machine", "no-pause", func(s *story) { s.retried(503, 15*ms, 15*ms, 15*ms, 15*ms, 90*ms) }},
	{"with a new key each time", "no-pause", func(s *story) {
		for _, k := range []string{"a", "b", "c"} {
			s.write("refund", header("Idempotency-Key", k)).fails(500)
		}
	}},
	{"one immediate retry", unexercised, func(s *story) { s.retried(503, 0) }},
	{"one, and then pauses", held, func(s *story) { s.retried(503, 0, 50*ms, 100*ms) }},
	{"one in each round", held, func(s *story) { s.retried(503, 0, time.Second, 0, time.Second, 0) }},
	{"short pauses in virtual time", held, func(s *story) { s.virtual(); s.retried(503, 5*ms, 5*ms) }},
	{"jitter that twice comes out low", held, func(s *story) { s.retried(503, 3*ms, 9*ms, 300*ms, 200*ms) }},
	{"replies that reach the tape late", held, func(s *story) {
		for range 3 {
			call := s.read()
			s.wait(100 * ms)
			call.fails(503)
		}
	}},
	{"another key", unexercised, eachDiffers(func(n string) option { return header("Authorization", n) })},
	{"another body", unexercised, eachDiffers(func(n string) option { return body(`{"n":` + n + `}`) })},
	{"another provider", unexercised, eachDiffers(func(n string) option { return func(r *event.Request) { r.Resource = n } })},
	{"issued again by the model", unexercised, func(s *story) {
		for range 3 {
			s.read().fails(503)
			s.ask().issues("c", "{}")
		}
	}},
	{"broken connections", unexercised, func(s *story) { s.read().reset(); s.read().reset(); s.read().reset() }},
	{"told to come back at once", unexercised, func(s *story) {
		for range 3 {
			s.read().reply(event.Reply{Status: 503, Failed: true, Header: http.Header{"Retry-After": {"0"}}})
		}
	}},
	{"three copies side by side", held, func(s *story) { s.sampled(); s.retried(503, 0, 0, time.Second, 0, 0) }},
	{"three copies that never pause", "no-pause", func(s *story) { s.sampled(); s.retried(503, make([]time.Duration, 14)...) }},
	{"no times", unexercised, func(s *story) { s.Header.Untimed = true; s.retried(503, 0, 0) }},

	{"a drill with no jitter", "in-step: 30 of 30 tasks paused for the same 1s", func(s *story) { s.crowd(30, fixedPauses) }},
	{"too few tasks to tell", held, func(s *story) { s.crowd(10, fixedPauses) }},
	{"no drill", held, func(s *story) { s.crowd(30, fixedPauses); s.Header.Drill = nil }},
	{"a little jitter", held, func(s *story) {
		s.crowd(30, func(i time.Duration) []time.Duration {
			return []time.Duration{time.Second + i*ms, 2*time.Second + 2*i*ms}
		})
	}},
	{"jitter from the second retry on", held, func(s *story) {
		s.crowd(30, func(i time.Duration) []time.Duration { return []time.Duration{time.Second, time.Second + 30*i*ms} })
	}},
}
