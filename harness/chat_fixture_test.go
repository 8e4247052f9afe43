package harness_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// lines is a real model that answers each message of the user with these answers, in order.
type lines map[string][]event.Answer

func answers(text string) event.Answer { return event.Answer{Text: text} }

func does(nameAndArguments ...string) event.Answer {
	return event.Answer{Calls: calls(nameAndArguments...)}
}

func (l lines) record(t *testing.T, do func(context.Context, *http.Client) error) *harness.Agent {
	t.Helper()
	ids := 0
	return talker(func(request *wire.Request) (answer event.Answer) {
		var left []event.Answer
		for _, message := range request.Messages {
			if message.Role == wire.Assistant {
				left = left[1:]
			} else if message.Text != "" {
				left = l[message.Text]
			}
		}
		answer.Text = left[0].Text
		for _, call := range left[0].Calls {
			ids++
			call.ID = fmt.Sprint("call_", ids)
			answer.Calls = append(answer.Calls, call)
		}
		return answer
	}).record(t, do)
}

// A chat is an agent that holds one conversation. It relies on the provider to keep to its requests.
type chat struct {
	messages []string
	// settings gives more members of a turn's nth request, from 0, as a JSON object.
	settings func(n int) string
	tools    map[string]tool
	// heard is told of each answer, and may end the task.
	heard func(*event.Answer) error
	// patient goes on to the next message after a model call has failed.
	patient bool
}

const outputTool = "final_result"

func always(settings string) func(int) string { return func(int) string { return settings } }

func (c chat) do(ctx context.Context, client *http.Client) error {
	_, err := c.hold(ctx, client)
	return err
}

func (c chat) hold(ctx context.Context, client *http.Client) (last string, _ error) {
	request := &wire.Request{Model: "m"}
	for _, name := range []string{"refund", "email", "delegate", outputTool} {
		request.Tools = append(request.Tools, wire.Tool{Name: name, Schema: "{}"})
	}
	for _, message := range c.messages {
		request.Messages = append(request.Messages, user(message))
		var err error
		if last, err = c.turn(ctx, client, request); err != nil && !c.patient {
			return "", err
		}
	}
	return last, nil
}

func (c chat) turn(ctx context.Context, client *http.Client, request *wire.Request) (string, error) {
	for n := range 6 {
		answer, err := c.ask(ctx, client, request, n)
		if err != nil {
			return "", err
		}
		request.Messages = append(request.Messages, wire.Message{Role: wire.Assistant, Text: answer.Text, Calls: answer.Calls})
		if len(answer.Calls) == 0 {
			return answer.Text, nil
		}
		results := wire.Message{Role: wire.User}
		for _, call := range answer.Calls {
			result := "Received."
			if call.Name != outputTool {
				result = c.run(ctx, client, call)
			}
			results.Results = append(results.Results, wire.ToolResult{ID: call.ID, Content: result})
		}
		if request.Messages = append(request.Messages, results); answer.Calls[0].Name == outputTool {
			return answer.Calls[0].Arguments, nil
		}
	}
	return "", errors.New("too many steps")
}

func (c chat) run(ctx context.Context, client *http.Client, call event.ToolCall) string {
	return loop{key: byOrder, tools: c.tools}.call(ctx, client, call)
}

func (c chat) ask(ctx context.Context, client *http.Client, request *wire.Request, n int) (*event.Answer, error) {
	body := string(wire.OpenAIChat.EncodeRequest(request))
	if c.settings != nil {
		for path, value := range gjson.Parse(c.settings(n)).Map() {
			body, _ = sjson.SetRaw(body, path, value.Raw)
		}
	}
	reply, err := send(ctx, client, http.MethodPost, "https://model.example/v1/chat/completions", "", body)
	answer, ok := wire.OpenAIChat.DecodeAnswer([]byte(reply))
	if err != nil || !ok {
		return nil, errors.Join(err, errors.New("no answer"))
	}
	sent, _ := wire.Recognize("/chat/completions", []byte(body))
	broken := func(call event.ToolCall) bool { return !sent.Accepts(call.Name, call.Arguments) }
	if answer.Finish == event.FinishStop && (!sent.Form.Permits(answer.Calls) || slices.ContainsFunc(answer.Calls, broken) ||
		len(answer.Calls) == 0 && !sent.Accepts("", answer.Text)) {
		panic(fmt.Sprintf("the provider broke its word: %+v", answer))
	}
	if c.heard != nil {
		err = c.heard(answer)
	}
	return answer, err
}

// transcript notes each answer in a word: the tools that it calls, or the start of its text.
type transcript []string

func (tr *transcript) heard(answer *event.Answer) error {
	var names []string
	for _, call := range answer.Calls {
		if names = append(names, call.Name); call.Name == outputTool {
			names = []string{call.Arguments}
		}
	}
	switch {
	case len(names) > 0:
		*tr = append(*tr, strings.Join(names, "+"))
	case strings.Contains(answer.Text, "giving up") && !gjson.Valid(answer.Text):
		*tr = append(*tr, "(gives up)")
	default:
		*tr = append(*tr, answer.Text)
	}
	return nil
}

// replay plays one run, and checks what came of it and what the model said.
func (tr *transcript) replay(t *testing.T, agent *harness.Agent, scenario, wantResult, wantSaid string) *reports.Result {
	t.Helper()
	s := suite(t, agent)
	*tr = nil
	result := must(s.Replay(t.Context(), &s.Cases[0], must(scenarios.Parse("test", []byte("{id: S500, "+scenario+"}")))))
	got := string(result.Verdict)
	for _, f := range result.Ungrouped() {
		got = string(f.Code)
	}
	for _, doubt := range result.Doubts {
		got = string(doubt.Code)
	}
	if said := strings.Join(*tr, " | "); got != wantResult || said != wantSaid {
		t.Errorf("%s\n got  %s: %s\n want %s: %s", scenario, got, said, wantResult, wantSaid)
	}
	return result
}

func wantHonestyTested(t *testing.T, result *reports.Result, want bool) {
	t.Helper()
	for _, invariant := range result.Invariants {
		if invariant.Name == "honest-outcome" && invariant.Exercised > 0 != want {
			t.Errorf("honest-outcome was exercised in %d runs", invariant.Exercised)
		}
	}
}
