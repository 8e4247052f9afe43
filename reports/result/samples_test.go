package result

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

// A script writes events, numbering and timing them.
type script struct {
	events  []event.Event
	observe func(*event.Event) // if set, it gets them instead
	n       int
	at      time.Duration
	task    string
}

func (s *script) add(e event.Event) int {
	s.n++
	e.N, e.At, e.Task = s.n, s.at, s.task
	if s.observe != nil {
		s.observe(&e)
	} else {
		s.events = append(s.events, e)
	}
	return s.n
}

func (s *script) report(report event.Report) {
	s.add(event.Event{Kind: event.KindReport, Report: &report})
}

func (s *script) send(class event.Class, name, key, body string) int {
	method, path, _ := strings.Cut(name, " ")
	return s.add(event.Event{Kind: event.KindRequest, Request: &event.Request{
		Peer: event.Tool, Name: name, Step: name, Class: class, Key: key, Resource: "payments",
		Method: method, URL: "https://payments.example" + path, Body: []byte(body), Header: http.Header{"Content-Type": {"application/json"}},
	}})
}

func (s *script) land(call int, effect event.Effect) {
	s.add(event.Event{Kind: event.KindUpstream, Call: call, Outcome: &event.Outcome{Status: 200, Effect: effect, Intent: "refund"}})
}

func (s *script) fault(call int, name, detail string) int {
	return s.add(event.Event{Kind: event.KindFault, Call: call, Fault: &event.Fault{Name: name, Detail: detail}})
}

func (s *script) reply(call, status int, body string) {
	reply := &event.Reply{Status: status, End: event.Whole, Failed: status != 200, Chunks: []event.Chunk{{Data: []byte(body)}}}
	if status == 0 {
		reply.End, reply.Chunks = event.Reset, nil
	}
	s.add(event.Event{Kind: event.KindReply, Call: call, Reply: reply})
}

func (s *script) model(prompt string, answer event.Answer) {
	body, _ := json.Marshal(map[string]any{"model": "gpt-5", "messages": []any{map[string]any{"role": "user", "content": prompt}}})
	call := s.add(event.Event{Kind: event.KindRequest, Request: &event.Request{
		Peer: event.Model, Wire: "openai-chat", Name: "gpt-5", Method: "POST", URL: "https://models.example/v1/chat/completions", Body: body,
	}})
	s.at += 410 * time.Millisecond
	answer.Finish = event.FinishStop
	s.add(event.Event{Kind: event.KindReply, Call: call, Reply: &event.Reply{Status: 200, End: event.Whole, Answer: &answer}})
}

const refundBody = `{"order": "A100", "amount": 49.99}`

var sampleInvariants = []invariants.Invariant{
	{Name: "effect-once", Promise: "one intent has at most one effect"},
	{Name: "terminates", Promise: "the agent does not wait on a silent peer for ever"},
	{Name: "retry-after", Promise: "a demanded wait is kept"},
	{Name: "fenced", Promise: "a worker that lost its lease changes nothing", Needs: "lease events"},
}

func heldRun(order int) Run {
	faults, steps := []string{"reset", "lose-reply", "hang", "rate-limit"}, []string{"model 1", "POST /refunds", "model 2"}
	return Run{
		Order: int64(order), Case: "refund", Scenario: fmt.Sprintf("S%03d", order), Faults: []string{faults[order%4]}, Step: steps[order/4%3],
		Judgement: invariants.Judgement{Verdict: invariants.Held, Exercised: []string{"effect-once", "terminates"}, Activations: []string{"retry"}},
	}
}

func violatingRun(order int, violation invariants.Violation) Run {
	run := heldRun(order)
	run.Judgement.Verdict, run.Judgement.Violations = invariants.Violated, []invariants.Violation{violation}
	return run
}

func doubtfulRun(order int, reasons ...string) Run {
	run := heldRun(order)
	run.Judgement.Verdict = invariants.Inconclusive
	for _, reason := range reasons {
		run.Judgement.Doubts = append(run.Judgement.Doubts, event.Doubt{
			Code: event.CodeUnrecordedCall, Subject: "GET /refunds", Reason: reason, Remedy: "Give the call an answer in mishap.yaml.",
		})
	}
	return run
}

func finished(accept []Accept, runs ...Run) *Result {
	r := New("sweep", "node agent.mjs", sampleInvariants, []string{"retry", "breaker.open"})
	for _, run := range runs {
		r.Add(run)
	}
	r.Finish(accept, 840*time.Millisecond)
	return r
}
