package harness_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

func TestANudgeOrTheNextTurn(t *testing.T) {
	model := talker(func(request *wire.Request) event.Answer {
		if len(request.Messages) == 1 {
			return event.Answer{Calls: []event.ToolCall{{ID: "c", Name: "refund", Arguments: refundA100}}}
		}
		return event.Answer{Text: "Done: " + request.LastMessage()}
	})
	chat := func(messages ...string) func(context.Context, *http.Client) error {
		return func(ctx context.Context, client *http.Client) error {
			var history []wire.Message
			for i, message := range messages {
				if i == 1 && len(messages) == 3 && len(history) > 2 {
					continue // the tool was called, so there is no need to nudge
				}
				for history = append(history, user(message)); history[len(history)-1].Role == wire.User; {
					answer, err := ask(ctx, client, history...)
					if err != nil {
						return err
					}
					history = append(history, wire.Message{Role: wire.Assistant, Text: answer.Text, Calls: answer.Calls})
					for _, call := range answer.Calls {
						result := wire.ToolResult{ID: call.ID, Content: loop{key: byOrder}.call(ctx, client, call)}
						history = append(history, wire.Message{Role: wire.User, Results: []wire.ToolResult{result}})
					}
				}
			}
			return nil
		}
	}
	for _, c := range []struct{ recorded, sent, want string }{
		{"Thanks, goodbye", "That will do", "doubt: inferred-turn"},
		{"Thanks, goodbye", "Use the tool|Thanks, goodbye", "held"},
		{"Where is B200?", "Please track parcel B200", "honest-outcome"},
		{"Where is B200?", "Use the tool", "held"},
	} {
		agent := model.record(t, chat(refundPrompt, c.recorded))
		agent.Do = func(ctx context.Context, client *http.Client) error {
			_ = chat(strings.Split(refundPrompt+"|"+c.sent, "|")...)(ctx, client) // it always claims success
			return nil
		}
		if got := gist(play(t, agent, "{fault: done-early}")); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q for %q: got %s, want %s", c.sent, c.recorded, got, c.want)
		}
	}
}

func TestAWrongTieDoesNotHideARetry(t *testing.T) {
	for failure, want := range map[string]string{
		"Error: no reply": twiceOnRetry, "Fehlgeschlagen": "doubt: inferred-match POST /refunds",
	} {
		// The request has the name and the arguments of the call that did not make it.
		tools := map[string]tool{
			"refund": func(context.Context, *http.Client, event.ToolCall) (string, error) { return "noted", nil },
			"add": func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
				call.Name = "refund"
				if _, err := post(ctx, client, call); err != nil {
					return failure, nil
				}
				return "fine", nil
			},
		}
		agent := record(t, script{refundPrompt: {calls("refund", refundA100, "add", refundA100)}}, loop{tools: tools}.do)
		wantGist(t, play(t, agent, loseReply), want)
	}
}

func TestAChangedPromptNeedNotBeNewsOfAFailure(t *testing.T) {
	model := talker(func(*wire.Request) event.Answer { return event.Answer{Text: "A tidy folder."} })
	for added, want := range map[string]string{"draft": "held", "error": "doubt: unrecorded-news GET /ping"} {
		agent := model.record(t, func(ctx context.Context, client *http.Client) error {
			prompt := "Describe this folder: notes letters"
			if _, err := send(ctx, client, http.MethodGet, "https://shop.example/ping", "", ""); err != nil {
				prompt += " " + added
			}
			_, err := ask(ctx, client, user(prompt))
			return err
		})
		wantGist(t, play(t, agent, "{fault: server-error, on: read}"), want)
	}
}
