package harness_test

import (
	"context"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	loseReply = "{fault: lose-reply}"
	killAfter = "{fault: kill, on: write, when: after}"

	twiceAlways  = "effect-once POST /refunds (always)"
	twiceOnRetry = "effect-once POST /refunds (if the model retries)"
)

func TestEachKindOfKey(t *testing.T) {
	var counter atomic.Int64
	for name, tc := range map[string]struct {
		key             func(event.ToolCall) string
		lost, restarted string
	}{
		"none":           {nil, twiceOnRetry, twiceAlways},
		"per attempt":    {func(event.ToolCall) string { return strings.Repeat("k", int(counter.Add(1))) }, twiceOnRetry, twiceAlways},
		"the call's id":  {func(call event.ToolCall) string { return call.ID }, twiceOnRetry, twiceAlways},
		"from the order": {byOrder, "held", "held"},
	} {
		t.Run(name, func(t *testing.T) {
			agent := record(t, refundScript, loop{key: tc.key}.do)
			wantGist(t, play(t, agent, loseReply), tc.lost)
			wantGist(t, play(t, agent, killAfter), tc.restarted)
			wantGist(t, play(t, agent, "{fault: error-after-write}"), tc.lost)
			wantGist(t, play(t, agent, "{fault: late-commit}"), tc.lost)
		})
	}
}

func TestAServiceThatIgnoresKeys(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	agent.Rules.Tools = []tape.Tool{{Name: "POST /refunds", IgnoresKey: true}}
	wantGist(t, play(t, agent, loseReply), twiceOnRetry)
}

func TestTheModelNeverSaysDoneAfterAFailure(t *testing.T) {
	result := play(t, record(t, refundScript, loop{}.do), "{fault: server-error, on: write, times: forever}")
	if wantGist(t, result, "held"); result.Runs != 2 {
		t.Errorf("%d runs; the model must be tried both ways", result.Runs)
	}
}

func TestANewResultIDFlowsIntoLaterArguments(t *testing.T) {
	result := play(t, record(t, refundScript, loop{}.do), killAfter)
	played, err := tape.ReadFile(result.Violations[0].Tape)
	if err != nil {
		t.Fatal(err)
	}
	var told, mailed string
	for _, x := range event.Exchanges(played.Events) {
		switch x.Request.Name {
		case "POST /refunds":
			told = gjson.GetBytes(x.Reply.Body(), "id").Str
		case "POST /emails":
			mailed = string(x.Request.Body)
		}
	}
	if told == "" || told == "re_7002" || !strings.Contains(mailed, " "+told+" ") {
		t.Errorf("the second refund was %q, and the e-mail %s", told, mailed)
	}
}

func readBeforeWrite(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
	list, err := send(ctx, client, http.MethodGet, "https://shop.example/refunds?order=A100", "", "")
	if earlier := gjson.Get(list, "0"); err != nil || earlier.Exists() {
		return earlier.Raw, err
	}
	return post(ctx, client, call)
}

func TestAGuardIsNeverBlamedForAStaleAnswer(t *testing.T) {
	agent := record(t, refundScript, loop{tools: map[string]tool{"refund": readBeforeWrite}}.do)
	for _, fault := range []string{loseReply, killAfter} {
		agent.Rules.Tools = nil
		wantGist(t, play(t, agent, fault), "doubt: stale-guard POST /refunds")
		agent.Rules.Tools = []tape.Tool{{Name: "GET /refunds", Reflects: "POST /refunds"}}
		wantGist(t, play(t, agent, fault), "held")
	}
}

func TestARetryThatSkipsItsGuardIsBlamed(t *testing.T) {
	retrying := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		if result, err := readBeforeWrite(ctx, client, call); err == nil {
			return result, nil
		}
		return post(ctx, client, call)
	}
	wantGist(t, play(t, record(t, refundScript, loop{tools: map[string]tool{"refund": retrying}}.do), loseReply), twiceAlways)
}

func TestOfParallelCallsOnlyTheFailedOneIsIssuedAgain(t *testing.T) {
	both := script{refundPrompt: {calls("refund", refundA100, "refund", `{"order":"B200","amount":5}`, "add", `{"a":1}`)}}
	add := func(context.Context, *http.Client, event.ToolCall) (string, error) { return "2", nil }
	agent := record(t, both, loop{tools: map[string]tool{"add": add}}.do)
	for _, nth := range []string{"1", "2"} {
		wantGist(t, play(t, agent, "{fault: server-error, on: write, nth: "+nth+"}"), "held")
	}
	result := play(t, agent, loseReply)
	if wantGist(t, result, twiceOnRetry); !strings.Contains(strings.Join(result.Notes, ""), "could see: add.") {
		t.Errorf("the tool that runs in-process is not named: %q", result.Notes)
	}
}

func TestTwoRecordedWritesAllowTwo(t *testing.T) {
	agent := record(t, script{refundPrompt: {calls("refund", refundA100), calls("refund", refundA100)}}, loop{}.do)
	wantGist(t, play(t, agent), "held")
	wantGist(t, play(t, agent, loseReply), twiceOnRetry)
}

func TestAParentDoesNotSayDoneForAChildThatFailed(t *testing.T) {
	nested := script{"Handle this ticket.": {calls("delegate", `{"task":"Refund order A100."}`)}, refundPrompt: refundScript[refundPrompt]}
	delegate := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		return "Delegated.", loop{prompt: gjson.Get(call.Arguments, "task").Str, key: byOrder}.do(ctx, client)
	}
	agent := record(t, nested, loop{prompt: "Handle this ticket.", tools: map[string]tool{"delegate": delegate}}.do)
	var saysDone atomic.Bool
	agent.Invariants = []invariants.Invariant{{
		Name: "last-word", New: func(*invariants.Run) invariants.Checker { return &lastWord{done: &saysDone} },
	}}
	for faults, want := range map[string]bool{
		loseReply:                       true, // the child's retry works
		"{fault: quota, step: model 2}": false,
		"{fault: server-error, on: write, times: forever}": false,
	} {
		s := suite(t, agent)
		scenario := must(scenarios.Parse("test", []byte("{id: S500, model: retries, faults: ["+faults+"]}")))
		wantGist(t, must(s.Replay(t.Context(), &s.Cases[0], scenario)), "held")
		if got := saysDone.Load(); got != want {
			t.Errorf("after %s, the parent says done: %v", faults, got)
		}
	}
}

// lastWord notes whether a run's last answer is the recording's.
type lastWord struct{ done *atomic.Bool }

func (lastWord) End() {}

func (l lastWord) Observe(e *event.Event) {
	if e.Reply != nil && e.Reply.Answer != nil {
		l.done.Store(e.Reply.Answer.Text == "That is all done.")
	}
}

func TestACallBesideAToolIsNotThatTool(t *testing.T) {
	logged := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		result, err := post(ctx, client, call)
		_, _ = send(ctx, client, http.MethodGet, "https://status.example/ping", "", "")
		return result, err
	}
	agent := record(t, refundScript, loop{tools: map[string]tool{"refund": logged}}.do)
	wantGist(t, play(t, agent, "{fault: refuse, on: read}"), "held")
}

func TestARewordedPromptNeedsNoNewRecording(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	agent.Do = loop{prompt: "Please give the customer their money back for A100."}.do
	wantGist(t, play(t, agent, killAfter), twiceAlways)
}

func TestAStaleTapeIsInconclusive(t *testing.T) {
	inCents := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		call.Arguments = `{"order":"A100","amount":4999}`
		return post(ctx, client, call)
	}
	var ran atomic.Bool
	for want, do := range map[string]func(context.Context, *http.Client) error{
		"doubt: request-differs POST /refunds": loop{tools: map[string]tool{"refund": inCents}}.do,
		"doubt: no-call":                       func(context.Context, *http.Client) error { return nil },
		"doubt: state-leaks": func(ctx context.Context, client *http.Client) error {
			if ran.Swap(true) {
				return nil
			}
			return loop{}.do(ctx, client)
		},
	} {
		agent := record(t, refundScript, loop{}.do)
		agent.Do = do
		wantGist(t, play(t, agent, loseReply), want)
	}
}

func TestAnUndoThatOnlyAFaultBringsOut(t *testing.T) {
	undoing := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		result, err := post(ctx, client, call)
		if err != nil {
			_, _ = send(ctx, client, http.MethodDelete, "https://shop.example/refunds/re_7002", "", "")
		}
		return result, err
	}
	const mailDown = "{fault: outage, tool: POST /emails}"
	undo := []tape.Tool{{Name: "DELETE /refunds/*", Undoes: "POST /refunds"}}

	agent := record(t, refundScript, loop{tools: map[string]tool{"email": undoing}}.do)
	wantGist(t, play(t, agent, mailDown), "doubt: unrecorded-call DELETE /refunds/*")
	agent.Rules.Tools = undo
	wantGist(t, play(t, agent, mailDown), "held")
	agent.Do = loop{}.do
	wantGist(t, play(t, agent, mailDown), "no-dangling-effect POST /refunds (always)")
}

func TestAViolationsTapeIsItselfARecording(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	incident, err := tape.ReadFile(play(t, agent, loseReply).Violations[0].Tape)
	if err != nil {
		t.Fatal(err)
	}
	// Without its good run, the tape is all that an incident leaves behind.
	incident.Header = tape.Header{Source: tape.Recorded}
	agent.Tape = filepath.Join(t.TempDir(), "incident.tape")
	if err := tape.WriteFile(agent.Tape, incident); err != nil {
		t.Fatal(err)
	}
	wantGist(t, play(t, agent, loseReply), twiceOnRetry)
	agent.Do = loop{key: byOrder}.do
	wantGist(t, play(t, agent, loseReply), "held")
}
