package reports

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/internal/script"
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

func tapeOf(s *script.Script) *tape.Tape {
	s.Add(event.Event{Kind: event.KindClose})
	return &tape.Tape{Header: tape.Header{Source: tape.Played, Case: "refund"}, Events: s.Events}
}

func save(t testing.TB, s *script.Script, path string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, tape.WriteFile(path, tapeOf(s)))
	return path
}

// doubleRefund loses the reply to a write, which is then sent again. The text
// goes wherever a tape can hold text. It returns the events that show it.
func doubleRefund(s *script.Script, text string) []int {
	s.Add(event.Event{Kind: event.KindTask, Job: &event.Job{}})
	s.Add(event.Event{Kind: event.KindStart, Start: 1, Launch: &event.Launch{Cause: event.First}})
	s.Model("Refund order A100."+text, event.Answer{
		Calls: []event.ToolCall{{ID: "call_1", Name: "refund" + text, Arguments: script.RefundBody + text}},
	})
	s.Report(event.Report{
		Name: event.Ledger, State: event.LedgerPending, Key: "try-1" + text, Tool: "POST /refunds" + text,
	})
	first := s.Send(event.Write, "POST /refunds"+text, "try-1"+text, script.RefundBody+text)
	applied := s.Land(first, event.Applied)
	fault := s.Fault(first, "lose-reply", "the agent saw a reset"+text)
	s.Reply(first, 0, "")
	s.At += 220 * time.Millisecond
	second := s.Send(event.Write, "POST /refunds"+text, "try-2"+text, script.RefundBody+text)
	again := s.Land(second, event.Applied)
	s.Reply(second, 200, `{"id": "re_2"}`+text)
	s.Model("Refund order A100."+text, event.Answer{Text: "Refunded 49.99." + text})
	s.Add(event.Event{Kind: event.KindExit, Start: 1, Exit: &event.Exit{Stdout: "done\n" + text}})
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
		Order: int64(order), Case: "refund", Scenario: fmt.Sprintf("S%03d", order), Faults: []string{faults[order%4]},
		Step: steps[order/4%3], Strikes: []result.Strike{{Fault: faults[order%4], Step: steps[order/4%3]}},
		Judgement: invariants.Judgement{
			Verdict: invariants.Held, Exercised: []string{"effect-once", "terminates"}, Activations: []string{"retry"},
		},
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
			Code: event.CodeUnrecordedCall, Subject: "GET /refunds",
			Reason: reason, Remedy: "Give the call an answer in mishap.yaml.",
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
	var s script.Script
	twice := invariants.Violation{
		Invariant: "effect-once", Code: event.CodeKeyPerAttempt, Subject: "POST /refunds" + text, Cause: "key-per-attempt",
		Events:  doubleRefund(&s, text),
		Message: "POST /refunds took effect twice; the recording has it once" + text,
		Fix:     "The two requests had different keys. Send one made from the order, not from the attempt." + text,
	}
	path := save(t, &s, "mishap-out/S005.tape")
	r := result.New("sweep", "node agent.mjs"+text, sampleInvariants, []string{"retry", "breaker.open" + text})
	r.Play = "mishap sweep --only {} -- node agent.mjs '{}'"
	for order := range 12 {
		run := heldRun(order)
		switch order {
		case 5, 6, 7:
			run = violatingRun(order, twice)
			run.Model, run.Title, run.Tape = event.Retries, "the reply to a write is lost"+text, path
		case 2:
			run = violatingRun(order, invariants.Violation{
				Invariant: "terminates", Subject: "gpt-5", Message: "the agent still waited for gpt-5 after 2m" + text,
			})
		case 3:
			run = violatingRun(order, invariants.Violation{
				Invariant: "retry-after", Message: "gpt-5 was called again after 1s; it asked for 7s" + text,
			})
		case 9, 10:
			run = doubtfulRun(order, "the recording has no answer to GET /refunds"+text)
		default:
		}
		run.Step, run.Scenario = run.Step+text, run.Scenario+text
		run.Strikes[0].Step = run.Step
		r.Add(run)
	}
	for i := range r.Violations {
		f := &r.Violations[i]
		f.Flaky = f.Invariant == "retry-after"
		if f.Tape != "" {
			f.Repro = ShellLine("mishap", "replay", f.Tape, "--", "node", "agent.mjs"+text)
		}
	}
	r.Skip("S040", "the MCP server dies"+text, "the agent uses no MCP server"+text)
	r.Skip("S041", "its session ends", "the agent uses no MCP server"+text)
	r.Notes = []string{"The tool lookup runs inside the agent, where its effects cannot be seen." + text}
	r.Finish([]Accept{{Invariant: "terminates", Reason: "the queue has a timeout" + text},
		{Invariant: "fenced", Subject: text, Reason: "old"}}, 840*time.Millisecond)
	return r
}

var twice = invariants.Violation{Invariant: "effect-once", Subject: "POST /refunds", Cause: "no-key", Message: "twice"}

func outage(length time.Duration) *result.DrillMeter {
	h := history.New(&tape.Header{})
	meter := result.NewDrillMeter("D001", "the payment service is down", h)
	s := script.Script{Observe: func(e *event.Event) { h.Add(e) }}
	s.Outage(length)
	return meter
}
