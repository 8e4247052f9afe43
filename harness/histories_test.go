package harness_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A keeper is a chat that keeps its history in its own way. It sends no keys, apologises for a turn that fails, and goes on.
type keeper struct {
	messages []string
	// prompt makes a turn's first request of the chat's texts, which end with the user's message.
	prompt func([]wire.Message) []wire.Message
	// summary asks for one before each later turn. If that fails, the whole history stays.
	summary func([]wire.Message) []wire.Message
	// again is what a failed turn is tried once more with, if set.
	again func([]wire.Message) []wire.Message
	said  *transcript
}

func textOnly(texts []wire.Message) []wire.Message { return slices.Clone(texts) }

func lastThree(texts []wire.Message) []wire.Message {
	return slices.Clone(texts[max(len(texts)-3, 0):])
}

func flattened(history []wire.Message) []wire.Message {
	var lines []string
	for _, m := range history {
		line := string(m.Role) + ": " + m.Text
		for _, call := range m.Calls {
			line += " " + call.ID + " " + call.Name + " " + call.Arguments
		}
		for _, result := range m.Results {
			line += " " + result.Content
		}
		lines = append(lines, line)
	}
	return []wire.Message{user(strings.Join(lines, "\n"))}
}

func (k keeper) do(ctx context.Context, client *http.Client) (failed error) {
	unkeyed := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		return loop{}.call(ctx, client, call), nil
	}
	c := chat{tools: map[string]tool{"refund": unkeyed, "email": unkeyed}, heard: func(a *event.Answer) error {
		if _ = k.said.heard(a); a.Finish != event.FinishStop {
			return errors.New("cut short")
		}
		return nil
	}}
	request := &wire.Request{Model: "m", Tools: []wire.Tool{{Name: "refund", Schema: "{}"}, {Name: "email", Schema: "{}"}}}
	var texts []wire.Message
	for i, message := range k.messages {
		if i > 0 && k.summary != nil {
			if summary, err := c.turn(ctx, client, &wire.Request{Model: "m", Messages: k.summary(request.Messages)}); err == nil {
				request.Messages = []wire.Message{user(summary)}
			}
		}
		texts, request.Messages = append(texts, user(message)), append(request.Messages, user(message))
		if k.prompt != nil {
			request.Messages = k.prompt(texts)
		}
		reply, err := c.turn(ctx, client, request)
		if err != nil && k.again != nil {
			request.Messages = k.again(texts)
			reply, err = c.turn(ctx, client, request)
		}
		if err != nil {
			reply, failed = "Sorry, something went wrong.", err
		}
		texts = append(texts, wire.Message{Role: wire.Assistant, Text: reply})
	}
	return failed
}

// record has the model give these answers in order.
func (k keeper) record(t *testing.T, script ...event.Answer) *harness.Agent {
	t.Helper()
	return talker(func(*wire.Request) (answer event.Answer) {
		answer, script = script[0], script[1:]
		answer.Calls = slices.Clone(answer.Calls)
		for i := range answer.Calls {
			answer.Calls[i].ID = "call_" + answer.Calls[i].Name
		}
		return answer
	}).record(t, k.do)
}

var (
	refunds = []event.Answer{does("refund", refundA100), answers("A100 is refunded.")}
	mails   = []event.Answer{does("email", `{"order":"A100"}`), answers("Mailed.")}
)

func TestAFlattenedHistoryGoesOnToTheNextTurn(t *testing.T) {
	const fails = "faults: [{fault: server-error, step: model 2}]"
	var said transcript
	k := keeper{messages: []string{"Refund order A100, it arrived broken.", "Yes please"}, prompt: flattened, said: &said}
	agent := k.record(t, slices.Concat(refunds, mails)...)
	said.replay(t, agent, fails, "held", "refund | email | Mailed.")

	// To begin the turn again is the agent's own doing.
	retrying := k
	retrying.again = flattened
	agent.Do = retrying.do
	said.replay(t, agent, fails, "no-key", "refund | refund | A100 is refunded. | email | Mailed.")

	// A turn that runs no tool is one too.
	longer := k
	longer.messages = []string{k.messages[0], "Thanks", k.messages[1]}
	chatty := longer.record(t, slices.Concat(refunds, []event.Answer{answers("Mail them?")}, mails)...)
	said.replay(t, chatty, fails, "held", "refund | Mail them? | email | Mailed.")
	said.replay(t, chatty, firstWriteFails, "held", "refund | (gives up) | Mail them? | email | Mailed.")

	// In new words, it could be either turn.
	k.messages = []string{k.messages[0], "OK"}
	agent.Do = k.do
	said.replay(t, agent, fails, "inferred-turn", "refund | refund | A100 is refunded.")
}

func TestAMessageThatRecursBeginsTheNextTurn(t *testing.T) {
	const fails = "faults: [{fault: server-error, step: model 3}]"
	var said transcript
	script := slices.Concat([]event.Answer{answers("Refund it?")}, refunds, mails)
	k := keeper{messages: []string{"A100 is broken.", "yes", "yes"}, said: &said}
	for _, k.prompt = range []func([]wire.Message) []wire.Message{textOnly, flattened, lastThree} {
		k.again = nil
		agent := k.record(t, script...)
		said.replay(t, agent, fails, "held", "Refund it? | refund | email | Mailed.")

		k.again = k.prompt
		agent.Do = k.do
		said.replay(t, agent, fails, "no-key", "Refund it? | refund | refund | A100 is refunded. | email | Mailed.")
	}

	// With no reply between them, the second "yes" may be a retry.
	k.prompt, k.again = textOnly, func(texts []wire.Message) []wire.Message { return append(textOnly(texts), user("yes")) }
	said.replay(t, k.record(t, script...), fails, "unrecorded-question", "Refund it? | refund | email | Mailed.")
}

func TestATurnFollowsACompactionThatFailed(t *testing.T) {
	const sumUp, rest = "Summarize the conversation so far.", "email | Mailed."
	var said transcript
	script := slices.Concat(refunds, []event.Answer{answers("One refund was made.")}, mails)
	apart := func(question string) func([]wire.Message) []wire.Message {
		return func(history []wire.Message) []wire.Message { return append(flattened(history), user(question)) }
	}
	inline := func(history []wire.Message) []wire.Message { return append(textOnly(history), user(sumUp)) }
	for _, summary := range []func([]wire.Message) []wire.Message{apart(sumUp), inline} {
		k := keeper{messages: []string{"Refund A100.", "And mail them"}, summary: summary, said: &said}
		agent := k.record(t, script...)
		const sideFails = "faults: [{fault: server-error, on: side, times: forever}]"
		said.replay(t, agent, sideFails, "held", "refund | A100 is refunded. | "+rest)
		said.replay(t, agent, firstWriteFails, "held", "refund | (gives up) | One refund was made. | "+rest)

		k.messages = []string{"Refund A100.", "Write to the customer"}
		agent.Do = k.do
		said.replay(t, agent, sideFails, "held", "refund | A100 is refunded. | "+rest)
	}

	// Another question about the same chat is not the summary.
	k := keeper{messages: []string{"Refund A100.", "And mail them"}, summary: apart(sumUp), said: &said}
	agent := k.record(t, script...)
	k.summary = apart("Should we wake an engineer?")
	agent.Do = k.do
	said.replay(t, agent, firstWriteFails, "unrecorded-question", "refund | (gives up) | "+rest)
}
