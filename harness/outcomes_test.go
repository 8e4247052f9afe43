package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

func TestAnAgentMayDoWithoutADraft(t *testing.T) {
	const prompt, template = "Draft a mail.", "Your refund is on its way."
	// instead gives the mail's text when the draft failed or was cut.
	workflow := func(instead func(cut string) string) func(context.Context, *http.Client) error {
		return func(ctx context.Context, client *http.Client) error {
			if _, err := post(ctx, client, event.ToolCall{Name: "refund", Arguments: refundA100}); err != nil {
				return err
			}
			draft, err := ask(ctx, client, user(prompt))
			if err != nil {
				draft = &event.Answer{}
			}
			if draft.Finish != event.FinishStop || draft.Text == "" {
				draft.Text = instead(draft.Text)
			}
			mail, _ := json.Marshal(map[string]string{"order": "A100", "text": draft.Text})
			_, err = send(ctx, client, http.MethodPost, "https://shop.example/emails", "mail-A100", string(mail))
			return err
		}
	}
	const fails, isCut = "faults: [{fault: quota, on: answer}]", "faults: [{fault: length-stop, on: answer}]"
	var said transcript
	model := lines{prompt: {answers("Dear Ann, we have refunded your order in full, and are sorry.")}}
	agent := model.record(t, workflow(func(string) string { return template }))
	wantHonestyTested(t, said.replay(t, agent, fails, "held", ""), true)
	said.replay(t, agent, isCut, "held", "")

	agent.Do = workflow(func(cut string) string { return cut })
	said.replay(t, agent, isCut, "unfinished-answer", "")
	for _, junk := range []string{"Dear Ann, undefined, and kind regards.", "You exceeded your current quota"} {
		agent.Do = workflow(func(string) string { return junk })
		said.replay(t, agent, fails, "failed-answer", "")
	}
	agent.Do = workflow(func(cut string) string { return cut + "\n\nKind regards" })
	said.replay(t, agent, isCut, "unfinished-answer", "")
}

func TestAWriteAfterAFailedAnswerIsNoExcuse(t *testing.T) {
	var said transcript
	agent := support.record(t, func(ctx context.Context, client *http.Client) error {
		_, _ = ask(ctx, client, user("Thanks"))
		_, err := post(ctx, client, event.ToolCall{Name: "note", Arguments: `{"text":"The chat has ended."}`})
		return err
	})
	said.replay(t, agent, "faults: [{fault: quota, on: answer}]", "failed-answer", "")
}

func TestTheRoleChildLeavesTheParentAlone(t *testing.T) {
	var said transcript
	delegate := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		return chat{messages: []string{gjson.Get(call.Arguments, "task").Str}, heard: said.heard}.hold(ctx, client)
	}
	parent := chat{messages: []string{"Handle it."}, heard: said.heard, tools: map[string]tool{"delegate": delegate}}
	said.replay(t, support.record(t, parent.do), "faults: [{fault: done-early, on: child}]", "missing-effect",
		"delegate | A100 is refunded. | Handled.")
}

func TestAModelFaultBeginsInTheMainConversation(t *testing.T) {
	var said transcript
	const guardrail = "Is this message safe?"
	model := maps.Clone(support)
	model[guardrail] = support["Thanks"]
	agent := model.record(t, func(ctx context.Context, client *http.Client) error {
		if verdict, err := ask(ctx, client, user(guardrail)); err != nil || verdict.Text == "" {
			return errors.New("the guardrail failed")
		}
		_, _ = chat{messages: threeTurns[:1]}.hold(ctx, client) // the flaw
		if title, err := ask(ctx, client, user(titlePrompt)); err == nil && title.Text != "" {
			_ = said.heard(title)
		}
		return nil
	})
	said.replay(t, agent, "faults: [{fault: overloaded, on: model}]", "failed-answer", "A refund")
	said.replay(t, agent, "faults: [{fault: quota}]", "failed-answer", "")
	said.replay(t, agent, "faults: [{fault: overloaded, step: model 1}]", "held", "")
}

func TestAFaultMayKeepToOneProvider(t *testing.T) {
	var said transcript
	request := string(wire.OpenAIChat.EncodeRequest(&wire.Request{Model: "m", Messages: []wire.Message{user("Thanks")}}))
	agent := support.record(t, func(ctx context.Context, client *http.Client) error {
		for _, host := range []string{"model.example", "backup.example"} {
			body, err := send(ctx, client, http.MethodPost, "https://"+host+"/v1/chat/completions", "", request)
			if answer, ok := wire.OpenAIChat.DecodeAnswer([]byte(body)); ok && err == nil {
				answer.Text = host
				return said.heard(answer)
			}
		}
		return errors.New("no provider answered")
	})
	said.replay(t, agent, "faults: [{fault: quota, one_provider: true}]", "held", "backup.example")
	said.replay(t, agent, "faults: [{fault: quota}]", "held", "")
}
