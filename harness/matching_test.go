package harness_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

func TestTheLinesThatADoubtGivesSettleIt(t *testing.T) {
	for name, test := range map[string]struct{ first, again, code string }{
		"another value of the agent's": {`/refunds {"order":"A100","via":"card"}`, `/refunds {"order":"A100","via":"bank"}`, "inferred-match"},
		"the same in a query":          {"/refunds?order=A100&via=card ", "/refunds?order=A100&via=bank ", "inferred-match"},
		"nothing but text":             {`/refunds {"text":"pay Ann back"}`, `/refunds {"text":"now pay Ann back"}`, "inferred-match"},
		"another given value":          {`/refunds {"order":"A100","amount":49.99}`, `/refunds {"order":"B200","amount":49.99}`, "write-differs"},
	} {
		t.Run(name, func(t *testing.T) {
			refund := func(ctx context.Context, client *http.Client, _ event.ToolCall) (result string, err error) {
				for _, line := range []string{test.first, test.again} {
					path, body, _ := strings.Cut(line, " ")
					if result, err = send(ctx, client, http.MethodPost, "https://shop.example"+path, "", body); err == nil {
						break
					}
				}
				return result, err
			}
			agent := record(t, script{refundPrompt: {calls("refund", refundA100)}}, loop{tools: map[string]tool{"refund": refund}}.do)
			checkSettles(t, agent, test.code)
		})
	}
}

func TestAViolationAfterABorrowedReadIsSettledEitherWay(t *testing.T) {
	refund := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		result, err := post(ctx, client, call)
		if err == nil {
			_, err = send(ctx, client, http.MethodGet, "https://shop.example/ledger?order=A100", "", "")
			return result, err
		}
		found, _ := send(ctx, client, http.MethodGet, "https://shop.example/ledger?order=A100&kind=refund", "", "")
		if found != "[]" {
			return "", err
		}
		return post(ctx, client, call)
	}
	agent := record(t, script{refundPrompt: {calls("refund", refundA100)}}, loop{tools: map[string]tool{"refund": refund}}.do)
	checkSettles(t, agent, "inferred-match")
}

// checkSettles loses a refund's reply, and tries each line that the doubt gives.
func checkSettles(t *testing.T, agent *harness.Agent, code string) {
	t.Helper()
	scenario := must(scenarios.Parse("test", []byte("{id: S500, model: gives-up, faults: ["+loseReply+"]}")))
	result := must(suite(t, agent).Run(t.Context(), []*scenarios.Scenario{scenario}))
	if len(result.Violations) > 0 || !strings.Contains(gist(result), code) {
		t.Fatalf("got %s", gist(result))
	}
	lines := strings.Split(result.Doubts[0].Remedy, "\n")[1:]
	for i, want := range []string{"effect-once POST /refunds", "held"} {
		_, setting, _ := strings.Cut(lines[i], ", ")
		path := filepath.Join(t.TempDir(), config.Name)
		if err := os.WriteFile(path, []byte(setting), 0o600); err != nil {
			t.Fatal(err)
		}
		agent.Rules = must(config.Load(path)).Rules
		if got := gist(must(suite(t, agent).Run(t.Context(), []*scenarios.Scenario{scenario}))); !strings.HasPrefix(got, want) {
			t.Errorf("with %s: got %s, want %s", setting, got, want)
		}
	}
}

func TestARewordedWriteWithANewKeyIsStillADuplicate(t *testing.T) {
	mail := script{refundPrompt: {calls("email", `{"to":"ann","body":"Your refund is on its way."}`)}}
	agent := record(t, mail, loop{key: func(call event.ToolCall) string { return call.ID }}.do)
	wantGist(t, play(t, agent, killAfter, "{fault: reword, then: true}"), "effect-once POST /emails (always)")
}

// A desk classifies a ticket, refunds the order and has a note written. It asks
// its model one more thing if the refund fails, and each prompt can be changed.
type desk struct{ classify, advise, note string }

var usualDesk = desk{classify: "Classify this ticket: I want my money back", note: "Write a line for the log about order A100"}

func (d desk) do(ctx context.Context, client *http.Client) error {
	if _, err := ask(ctx, client, user(d.classify)); err != nil {
		if _, err = ask(ctx, client, user(d.classify+". Answer in one word.")); err != nil {
			return err
		}
	}
	refund := func(ctx context.Context, client *http.Client, _ event.ToolCall) (string, error) {
		result, err := send(ctx, client, http.MethodPost, "https://shop.example/refunds", "A100", refundA100)
		if err != nil && d.advise != "" {
			_, _ = ask(ctx, client, user(d.advise))
		}
		return result, err
	}
	if err := (loop{tools: map[string]tool{"refund": refund}}).do(ctx, client); err != nil {
		return err
	}
	_, err := ask(ctx, client, user(d.note))
	return err
}

var deskModel = talker(func(request *wire.Request) event.Answer {
	if len(request.Tools) > 0 && len(request.Messages) == 1 {
		return event.Answer{Calls: []event.ToolCall{{ID: "c", Name: "refund", Arguments: refundA100}}}
	}
	return event.Answer{Text: "Here is the answer to: " + request.Messages[0].Text}
})

func TestOnlyARecordedQuestionGetsARecordedAnswer(t *testing.T) {
	const refundFails, unrecorded = "{fault: server-error, on: write}", "doubt: unrecorded-question"
	agent := deskModel.record(t, usualDesk.do)
	for _, test := range []struct {
		change      func(*desk)
		fault, want string
	}{
		{func(*desk) {}, refundFails, "held"},
		{func(*desk) {}, "{fault: refuse, on: model}", "held"},
		{func(d *desk) { d.classify = "Which team gets this? I want my money back" }, refundFails, "held"},
		{func(d *desk) { d.note = "Sum up order A100 for our log, and do not ramble" }, refundFails, "held"},
		{func(d *desk) { d.advise = "Should I try once more? Say yes or no" }, refundFails, unrecorded},
		{func(d *desk) { d.advise = "The shop gave an error. Go on with this ticket? I want my money back" }, refundFails, unrecorded},
		{func(d *desk) { d.advise = "Write an apology about order A100" }, refundFails, unrecorded},
		{func(d *desk) { d.classify = "What is the weather like in Oslo?" }, refundFails, "doubt: extra-model-call"},
	} {
		d := usualDesk
		test.change(&d)
		agent.Do = d.do
		if got := gist(play(t, agent, test.fault)); got != test.want {
			t.Errorf("%+v: got %s, want %s", d, got, test.want)
		}
	}
}

func TestAQuestionAboutAFailureIsNotTheUsersNextMessage(t *testing.T) {
	chat := func(afterFailure string) func(context.Context, *http.Client) error {
		return func(ctx context.Context, client *http.Client) error {
			next := "And for B200?"
			answer, err := ask(ctx, client, user("Where is A100?"))
			if err != nil {
				next = afterFailure
				if answer, err = ask(ctx, client, user("Where is A100?")); err != nil {
					return err
				}
			}
			_, err = ask(ctx, client, user("Where is A100?"), wire.Message{Role: wire.Assistant, Text: answer.Text}, user(next))
			return err
		}
	}
	for message, want := range map[string]string{
		"What about the other one?": "held", "Sorry for the delay. And for B200?": "held",
		"Explain the error that you had.": "doubt: unrecorded-question",
	} {
		wantGist(t, play(t, deskModel.record(t, chat(message)), "{fault: refuse, on: model}"), want)
	}
}

func TestACompactedHistoryGoesOnAndADroppedOneStartsAgain(t *testing.T) {
	shrinking := func(summary string) func(context.Context, *http.Client) error {
		return func(ctx context.Context, client *http.Client) error {
			request := &wire.Request{Model: "m", Tools: []wire.Tool{{Name: "refund", Schema: "{}"}}, Messages: []wire.Message{user(refundPrompt)}}
			for {
				body, _ := send(ctx, client, http.MethodPost, "https://model.example/v1/chat/completions", "", string(wire.OpenAIChat.EncodeRequest(request)))
				answer, ok := wire.OpenAIChat.DecodeAnswer([]byte(body))
				switch {
				case !ok || answer.Finish != event.FinishStop:
					request.Messages = []wire.Message{user(refundPrompt + summary)}
				case len(answer.Calls) == 0:
					return nil
				default:
					result := wire.ToolResult{ID: answer.Calls[0].ID, Content: loop{}.call(ctx, client, answer.Calls[0])}
					request.Messages = append(request.Messages,
						wire.Message{Role: wire.Assistant, Calls: answer.Calls}, wire.Message{Role: wire.User, Results: []wire.ToolResult{result}})
				}
			}
		}
	}
	for _, test := range [][3]string{
		{" So far: the refund has been made.", "context-overflow", "held"},
		{" So far: refund re_7001 was made.", "server-error", "held"},
		{"", "context-overflow", twiceAlways},
		{" The last try broke off.", "server-error", twiceAlways},
	} {
		if got := gist(play(t, deskModel.record(t, shrinking(test[0])), "{fault: "+test[1]+", step: model 2}")); got != test[2] {
			t.Errorf("%q after %s: got %s, want %s", test[0], test[1], got, test[2])
		}
	}
}
