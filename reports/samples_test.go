package reports

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// testdata is absolute, because tests change folder.
var testdata, _ = filepath.Abs("testdata")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join(testdata, name)
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o600))
	}
	if diff := cmp.Diff(read(t, path), got); diff != "" {
		t.Errorf("%s differs (-want +got); -update rewrites it:\n%s", name, diff)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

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

func (s *script) land(call int) int {
	return s.add(event.Event{Kind: event.KindUpstream, Call: call, Outcome: &event.Outcome{Status: 200, Effect: event.Applied, Intent: "refund"}})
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

func (s *script) tape() *tape.Tape {
	s.add(event.Event{Kind: event.KindClose})
	return &tape.Tape{Header: tape.Header{Source: tape.Played, Case: "refund"}, Events: s.events}
}

func (s *script) save(t testing.TB, path string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, tape.WriteFile(path, s.tape()))
	return path
}

const refundBody = `{"order": "A100", "amount": 49.99}`

// doubleRefund loses the reply to a write, which is then sent again. The text
// goes wherever a tape can hold text. It returns the events that show it.
func doubleRefund(s *script, text string) []int {
	s.add(event.Event{Kind: event.KindTask, Job: &event.Job{}})
	s.add(event.Event{Kind: event.KindStart, Start: 1, Launch: &event.Launch{Cause: event.First}})
	s.model("Refund order A100."+text, event.Answer{Calls: []event.ToolCall{{ID: "call_1", Name: "refund" + text, Arguments: refundBody + text}}})
	s.report(event.Report{Name: event.Ledger, State: event.LedgerPending, Key: "try-1" + text, Tool: "POST /refunds" + text})
	first := s.send(event.Write, "POST /refunds"+text, "try-1"+text, refundBody+text)
	applied := s.land(first)
	fault := s.fault(first, "lose-reply", "the agent saw a reset"+text)
	s.reply(first, 0, "")
	s.at += 220 * time.Millisecond
	second := s.send(event.Write, "POST /refunds"+text, "try-2"+text, refundBody+text)
	again := s.land(second)
	s.reply(second, 200, `{"id": "re_2"}`+text)
	s.model("Refund order A100."+text, event.Answer{Text: "Refunded 49.99." + text})
	s.add(event.Event{Kind: event.KindExit, Start: 1, Exit: &event.Exit{Stdout: "done\n" + text}})
	return []int{first, applied, fault, again}
}

// hostile acts on every format that fails to keep it as text.
const hostile = "</script><!--<img src=x onerror=\"document.title='pwned'\"><a href=\"javascript:1\">\x1b[31m\u009b\u202e\x00\uffff" +
	"\r\n::error::x\n##[error]y\n``````\n[link](x) @all | ]]> & $(false) '%0A"

var sampleInvariants = []invariants.Invariant{
	{Name: "effect-once", Promise: "one intent has at most one effect"},
	{Name: "terminates", Promise: "the agent does not wait on a silent peer for ever"},
	{Name: "retry-after", Promise: "a demanded wait is kept"},
	{Name: "fenced", Promise: "a worker that lost its lease changes nothing", Needs: "lease events"},
}

func heldRun(order int) result.Run {
	faults, steps := []string{"reset", "lose-reply", "hang", "rate-limit"}, []string{"model 1", "POST /refunds", "model 2"}
	return result.Run{
		Order: int64(order), Case: "refund", Scenario: fmt.Sprintf("S%03d", order), Faults: []string{faults[order%4]}, Step: steps[order/4%3],
		Judgement: invariants.Judgement{Verdict: invariants.Held, Exercised: []string{"effect-once", "terminates"}, Activations: []string{"retry"}},
	}
}

func violatingRun(order int, violation invariants.Violation) result.Run {
	run := heldRun(order)
	run.Judgement.Verdict, run.Judgement.Violations = invariants.Violated, []invariants.Violation{violation}
	return run
}

func doubtfulRun(order int, reasons ...string) result.Run {
	run := heldRun(order)
	run.Judgement.Verdict = invariants.Inconclusive
	for _, reason := range reasons {
		run.Judgement.Doubts = append(run.Judgement.Doubts, event.Doubt{
			Code: event.CodeUnrecordedCall, Subject: "GET /refunds", Reason: reason, Remedy: "Give the call an answer in mishap.yaml.",
		})
	}
	return run
}

func finished(runs ...result.Run) *Result {
	r := result.New("sweep", "node agent.mjs", sampleInvariants, []string{"retry", "breaker.open"})
	for _, run := range runs {
		r.Add(run)
	}
	r.Finish(nil, 840*time.Millisecond)
	return r
}

// sample is a result with one of everything, and its tape under the current folder.
func sample(t testing.TB, text string) *Result {
	t.Helper()
	var s script
	twice := invariants.Violation{
		Invariant: "effect-once", Code: event.CodeKeyPerAttempt, Subject: "POST /refunds" + text, Cause: "key-per-attempt",
		Events:  doubleRefund(&s, text),
		Message: "POST /refunds took effect twice; the recording has it once" + text,
		Fix:     "The two requests had different keys. Send one made from the order, not from the attempt." + text,
	}
	path := s.save(t, "mishap-out/S005.tape")
	r := result.New("sweep", "node agent.mjs"+text, sampleInvariants, []string{"retry", "breaker.open" + text})
	r.Play = "mishap sweep --only {} -- node agent.mjs '{}'"
	for order := range 12 {
		run := heldRun(order)
		switch order {
		case 5, 6, 7:
			run = violatingRun(order, twice)
			run.Model, run.Title, run.Tape = event.Retries, "the reply to a write is lost"+text, path
		case 2:
			run = violatingRun(order, invariants.Violation{Invariant: "terminates", Subject: "gpt-5", Message: "the agent still waited for gpt-5 after 2m" + text})
		case 3:
			run = violatingRun(order, invariants.Violation{Invariant: "retry-after", Message: "gpt-5 was called again after 1s; it asked for 7s" + text})
		case 9, 10:
			run = doubtfulRun(order, "the recording has no answer to GET /refunds"+text)
		default:
		}
		run.Step, run.Scenario = run.Step+text, run.Scenario+text
		r.Add(run)
	}
	for i := range r.Violations {
		f := &r.Violations[i]
		f.Flaky = f.Invariant == "retry-after"
		if f.Tape != "" {
			f.Repro = ShellLine("mishap", "replay", f.Tape, "--", "node", "agent.mjs"+text)
		}
	}
	r.Skip("S040", "the agent uses no MCP server"+text)
	r.Skip("S041", "the agent uses no MCP server"+text)
	r.Notes = []string{"The tool lookup runs inside the agent, where its effects cannot be seen." + text}
	r.Finish([]Accept{{Invariant: "terminates", Reason: "the queue has a timeout" + text}, {Invariant: "fenced", Subject: text, Reason: "old"}}, 840*time.Millisecond)
	return r
}

var twice = invariants.Violation{Invariant: "effect-once", Subject: "POST /refunds", Cause: "no-key", Message: "twice"}

func meterScript() (*result.DrillMeter, *script) {
	h := history.New(&tape.Header{})
	meter := result.NewDrillMeter("D001", "the payment service is down", h)
	return meter, &script{observe: func(e *event.Event) { h.Add(e) }}
}

func (s *script) arrive(task, tenant string) {
	s.task = task
	s.add(event.Event{Kind: event.KindTask, Job: &event.Job{Tenant: tenant, Effects: []event.Expected{{Intent: "refund", Times: 1, Undoable: true}}}})
}

// outage sends a task a second. Those that arrive between 20 s and 20 s plus
// the outage fail once and wait; after it, three tasks are served a second.
func outage(length time.Duration) *result.DrillMeter {
	meter, s := meterScript()
	from, to := 20*time.Second, 20*time.Second+length
	var waiting []string
	for ; s.at <= to+length; s.at += time.Second {
		s.task = ""
		if name, ok := map[time.Duration]string{0: "steady", from: "outage", to: "heal"}[s.at]; ok {
			s.add(event.Event{Kind: event.KindPhase, Text: name})
		}
		if s.at == to {
			s.add(event.Event{Kind: event.KindHeal})
		}
		s.arrive(fmt.Sprint(s.at), []string{"acme", "globex"}[s.at/time.Second%2])
		waiting = append(waiting, s.task)
		if from <= s.at && s.at < to {
			call := s.send(event.Write, "POST /refunds", s.task, refundBody)
			s.fault(call, "outage", "")
			s.reply(call, 503, "")
			continue
		}
		for served := 0; served < 3 && len(waiting) > 0; served++ {
			s.task, waiting = waiting[0], waiting[1:]
			call := s.send(event.Write, "POST /refunds", s.task, refundBody)
			s.land(call)
			s.reply(call, 200, "{}")
			s.report(event.Report{Name: event.End, State: event.EndSucceeded})
			s.add(event.Event{Kind: event.KindSettled})
		}
	}
	return meter
}
