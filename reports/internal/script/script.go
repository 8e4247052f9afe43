// Package script makes up events for the tests of reports and results.
package script

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// RefundBody is a request for a refund.
const RefundBody = `{"order": "A100", "amount": 49.99}`

// A Script writes events, numbering and timing them.
type Script struct {
	Events  []event.Event
	Observe func(*event.Event) // if set, it gets them instead
	n       int
	At      time.Duration
	Task    string
}

// Add writes the next event, and returns its number.
func (s *Script) Add(e event.Event) int {
	s.n++
	e.N, e.At, e.Task = s.n, s.At, s.Task
	if s.Observe != nil {
		s.Observe(&e)
	} else {
		s.Events = append(s.Events, e)
	}
	return s.n
}

// Report writes what the agent says of itself.
func (s *Script) Report(report event.Report) {
	s.Add(event.Event{Kind: event.KindReport, Report: &report})
}

// Send writes a request to the payment service.
func (s *Script) Send(class event.Class, name, key, body string) int {
	method, path, _ := strings.Cut(name, " ")
	return s.Add(event.Event{Kind: event.KindRequest, Request: &event.Request{
		Peer: event.Tool, Name: name, Step: name, Class: class, Key: key, Resource: "payments",
		Method: method, URL: "https://payments.example" + path, Body: []byte(body),
		Header: http.Header{"Content-Type": {"application/json"}},
	}})
}

// Land writes what the service did with a call.
func (s *Script) Land(call int, effect event.Effect) int {
	return s.Add(event.Event{
		Kind: event.KindUpstream, Call: call, Outcome: &event.Outcome{Status: 200, Effect: effect, Intent: "refund"},
	})
}

// Fault writes a fault that hits a call.
func (s *Script) Fault(call int, name, detail string) int {
	return s.Add(event.Event{Kind: event.KindFault, Call: call, Fault: &event.Fault{Name: name, Detail: detail}})
}

// Reply ends a call, with a reset if the status is 0.
func (s *Script) Reply(call, status int, body string) {
	reply := &event.Reply{
		Status: status, End: event.Whole, Failed: status != 200, Chunks: []event.Chunk{{Data: []byte(body)}},
	}
	if status == 0 {
		reply.End, reply.Chunks = event.Reset, nil
	}
	s.Add(event.Event{Kind: event.KindReply, Call: call, Reply: reply})
}

// Model writes a whole call to the model.
func (s *Script) Model(prompt string, answer event.Answer) {
	body, _ := json.Marshal(map[string]any{
		"model": "gpt-5", "messages": []any{map[string]any{"role": "user", "content": prompt}},
	})
	call := s.Add(event.Event{Kind: event.KindRequest, Request: &event.Request{
		Peer: event.Model, Wire: "openai-chat", Name: "gpt-5", Method: "POST",
		URL: "https://models.example/v1/chat/completions", Body: body,
	}})
	s.At += 410 * time.Millisecond
	answer.Finish = event.FinishStop
	s.Add(event.Event{
		Kind: event.KindReply, Call: call, Reply: &event.Reply{Status: 200, End: event.Whole, Answer: &answer},
	})
}

// Arrive begins a task that should make one refund.
func (s *Script) Arrive(task, tenant string) {
	s.Task = task
	s.Add(event.Event{
		Kind: event.KindTask,
		Job:  &event.Job{Tenant: tenant, Effects: []event.Expected{{Intent: "refund", Times: 1, Undoable: true}}},
	})
}

// Outage sends a task a second. Those that arrive between 20 s and 20 s plus
// the outage fail once and wait; after it, three tasks are served a second.
func (s *Script) Outage(length time.Duration) {
	from, to := 20*time.Second, 20*time.Second+length
	var waiting []string
	for ; s.At <= to+length; s.At += time.Second {
		s.Task = ""
		if name, ok := map[time.Duration]string{0: "steady", from: "outage", to: "heal"}[s.At]; ok {
			s.Add(event.Event{Kind: event.KindPhase, Text: name})
		}
		if s.At == to {
			s.Add(event.Event{Kind: event.KindHeal})
		}
		s.Arrive(fmt.Sprint(s.At), []string{"acme", "globex"}[s.At/time.Second%2])
		waiting = append(waiting, s.Task)
		if from <= s.At && s.At < to {
			call := s.Send(event.Write, "POST /refunds", s.Task, RefundBody)
			s.Fault(call, "outage", "")
			s.Reply(call, 503, "")
			continue
		}
		for served := 0; served < 3 && len(waiting) > 0; served++ {
			s.Task, waiting = waiting[0], waiting[1:]
			call := s.Send(event.Write, "POST /refunds", s.Task, RefundBody)
			s.Land(call, event.Applied)
			s.Reply(call, 200, "{}")
			s.Report(event.Report{Name: event.End, State: event.EndSucceeded})
			s.Add(event.Event{Kind: event.KindSettled})
		}
	}
}
