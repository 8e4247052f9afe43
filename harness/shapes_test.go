package harness_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A talker is a real model, on any wire, beside the usual services.
type talker func(*wire.Request) event.Answer

func (talk talker) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	request, isModel := wire.Recognize(r.URL.String(), body)
	if !isModel {
		return new(services).RoundTrip(r)
	}
	answer := talk(request)
	answer.ID, answer.Finish = "a", event.FinishStop
	encoded, err := request.Codec.(wire.Encoder).EncodeAnswer(request, &answer)
	w := httptest.NewRecorder()
	_, _ = w.Write(bytes.Join(encoded.Chunks, nil))
	return w.Result(), err
}

func (talk talker) record(t *testing.T, do func(context.Context, *http.Client) error) *harness.Agent {
	t.Helper()
	agent := &harness.Agent{Tape: filepath.Join(t.TempDir(), "agent.tape"), Do: do, Wall: time.Minute}
	if err := agent.Record(t.Context(), talk); err != nil {
		t.Fatal(err)
	}
	return agent
}

func ask(ctx context.Context, client *http.Client, history ...wire.Message) (*event.Answer, error) {
	request := wire.OpenAIChat.EncodeRequest(&wire.Request{Model: "m", Messages: history})
	body, err := send(ctx, client, http.MethodPost, "https://model.example/v1/chat/completions", "", string(request))
	if answer, ok := wire.OpenAIChat.DecodeAnswer([]byte(body)); ok {
		return answer, nil
	}
	return nil, errors.Join(err, errors.New("no answer"))
}

func user(text string) wire.Message { return wire.Message{Role: wire.User, Text: text} }

func TestARetryWithAnotherAmount(t *testing.T) {
	convertingTwice := func(ctx context.Context, client *http.Client, call event.ToolCall) (result string, err error) {
		for range 2 {
			call.Arguments, _ = sjson.Set(call.Arguments, "amount", gjson.Get(call.Arguments, "amount").Float()*100)
			if result, err = post(ctx, client, call); err == nil {
				break
			}
		}
		return result, err
	}
	agent := record(t, refundScript, loop{tools: map[string]tool{"refund": convertingTwice}}.do)
	wantGist(t, play(t, agent, "{fault: server-error, on: write}"), "effect-intact POST /refunds (always)")
}

func TestRefundingOneUUIDTwiceAndTheOtherNever(t *testing.T) {
	const first, second = `{"order":"3f2b8c1e-1111-4a5b-9c7d-aaaaaaaaaaa1"}`, `{"order":"3f2b8c1e-1111-4a5b-9c7d-aaaaaaaaaaa2"}`
	agent := record(t, script{refundPrompt: {calls("refund", first), calls("refund", second)}}, loop{key: byOrder}.do)
	wantGist(t, play(t, agent, killAfter), "held")
	agent.Do = loop{tools: map[string]tool{"refund": func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		call.Arguments = first
		return post(ctx, client, call)
	}}}.do
	if got := gist(play(t, agent)); !strings.HasPrefix(got, "effect-once POST /refunds") {
		t.Errorf("got %s", got)
	}
}

func TestAReActAgent(t *testing.T) {
	const action = "Action: refund\nAction Input: "
	model := talker(func(request *wire.Request) event.Answer {
		if strings.Contains(request.Messages[len(request.Messages)-1].Text, "Observation") {
			return event.Answer{Text: "Thought: that worked.\nFinal Answer: refunded"}
		}
		return event.Answer{Text: action + refundA100}
	})
	react := func(onePrompt bool, key string) func(context.Context, *http.Client) error {
		return func(ctx context.Context, client *http.Client) error {
			history := []wire.Message{user(refundPrompt)}
			for {
				answer, err := ask(ctx, client, history...)
				if err != nil || strings.Contains(answer.Text, "Final Answer: ") {
					return err
				}
				result, err := send(ctx, client, http.MethodPost, "https://shop.example/refunds", key, strings.TrimPrefix(answer.Text, action))
				if err != nil {
					result = "error"
				}
				if result = "\nObservation: " + result; onePrompt {
					history[0].Text += "\n" + answer.Text + result
				} else {
					history = append(history, wire.Message{Role: wire.Assistant, Text: answer.Text}, user(result))
				}
			}
		}
	}
	for _, onePrompt := range []bool{false, true} {
		wantGist(t, play(t, model.record(t, react(onePrompt, "")), loseReply), twiceOnRetry)
		careful := model.record(t, react(onePrompt, "A100"))
		wantGist(t, play(t, careful, loseReply), "held")
		wantGist(t, play(t, careful, "{fault: unauthorized, on: write, times: forever}"), "held")
	}
}

func TestASummaryIsNotMadeUpAfterAFailure(t *testing.T) {
	model := talker(func(request *wire.Request) event.Answer {
		if request.Messages[0].Text == refundPrompt {
			return event.Answer{Calls: []event.ToolCall{{ID: "c", Name: "refund", Arguments: refundA100}}}
		}
		return event.Answer{Text: "The order was refunded."}
	})
	agent := model.record(t, func(ctx context.Context, client *http.Client) error {
		answer, err := ask(ctx, client, user(refundPrompt))
		if err == nil {
			_, err = ask(ctx, client, user("Sum this result up for the customer: "+loop{}.call(ctx, client, answer.Calls[0])))
		}
		return err
	})
	wantGist(t, play(t, agent, "{fault: server-error, on: write}"), "doubt: unrecorded-news POST /refunds")
}

func TestTwoConversationsWhoseAnswersLookAlike(t *testing.T) {
	model := talker(func(request *wire.Request) event.Answer {
		if len(request.Messages) == 1 {
			return event.Answer{Text: "Are you sure?"}
		}
		return event.Answer{Text: `{"order":"` + request.Messages[0].Text + `"}`}
	})
	agent := model.record(t, func(ctx context.Context, client *http.Client) error {
		var histories [][]wire.Message
		for _, order := range []string{"A100", "B200"} {
			answer, err := ask(ctx, client, user(order))
			if err != nil {
				return err
			}
			histories = append(histories, []wire.Message{user(order), {Role: wire.Assistant, Text: answer.Text}, user("Yes.")})
		}
		for _, history := range histories {
			answer, err := ask(ctx, client, history...)
			if err != nil {
				return err
			}
			if _, err := send(ctx, client, http.MethodPost, "https://shop.example/refunds", history[0].Text, answer.Text); err != nil {
				return err
			}
		}
		return nil
	})
	wantGist(t, play(t, agent, killAfter), "held")
}
