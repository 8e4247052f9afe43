package harness_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var addThenRefund = script{refundPrompt: {calls("add", `{"a":1}`), calls("refund", refundA100)}}

func says(result string) tool {
	return func(context.Context, *http.Client, event.ToolCall) (string, error) { return result, nil }
}

func adding(add tool) loop { return loop{key: byOrder, tools: map[string]tool{"add": add}} }

func TestAToolThatMakesNoCallAndFailsSpoilsTheBaseline(t *testing.T) {
	agent := record(t, addThenRefund, adding(says("2")).do)
	agent.Do = adding(says("Error: the database is locked")).do
	result := play(t, agent, loseReply)
	wantGist(t, result, "doubt: tool-failed add")
	if result.Runs != 1 || !strings.Contains(result.Doubts[0].Reason, "the database is locked") {
		t.Errorf("got %d runs and %+v, want the baseline alone, and the tool quoted", result.Runs, result.Doubts)
	}
}

func TestAToolThatFailsAfterItsCallSpoilsTheBaseline(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	agent.Do = loop{tools: map[string]tool{"email": func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		_, err := post(ctx, client, call)
		return "open sent.log: read-only file system", err
	}}}.do
	wantGist(t, play(t, agent, loseReply), "doubt: tool-failed email")
}

func TestAnErrorsBareMessageInPlaceOfJSONSpoilsTheBaseline(t *testing.T) {
	agent := record(t, addThenRefund, adding(says(`{"sum":2}`)).do)
	agent.Do = adding(says("the abacus is away")).do
	wantGist(t, play(t, agent, loseReply), "doubt: tool-failed add")
	agent.Do = adding(says("the sum is 2")).do
	wantGist(t, play(t, agent, loseReply), "held")
}

func TestAToolThatFailsBeforeItsCallIsNamedFirst(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	agent.Do = loop{tools: map[string]tool{"refund": says("TypeError: fetch failed")}}.do
	wantGist(t, play(t, agent, loseReply), "doubt: tool-failed refund")
}

func TestAnAcceptedToolFailureLetsTheRunsGoAhead(t *testing.T) {
	agent := record(t, addThenRefund, adding(says("2")).do)
	agent.Do = adding(says("Error: the database is locked")).do
	agent.Accept = []reports.Accept{{Code: event.CodeToolFailed, Subject: "refund"}}
	wantGist(t, play(t, agent, loseReply), "doubt: tool-failed add")

	agent.Accept[0].Subject = "add"
	result := play(t, agent, loseReply)
	if wantGist(t, result, "held"); len(result.AcceptedDoubts) != 1 || len(result.Stale) > 0 {
		t.Errorf("accepted %+v, with the stale entries %+v", result.AcceptedDoubts, result.Stale)
	}
	agent.Do = loop{tools: map[string]tool{"add": says("Error: the database is locked")}}.do
	wantGist(t, play(t, agent, loseReply), twiceOnRetry)
}

func TestAResultThatVariesOrAlwaysWasAnErrorIsNoFailure(t *testing.T) {
	for _, format := range []string{"%s at %v", `{"id":%q,"at":"%v"}`, "Error: no note %s at %v"} {
		varying := func(context.Context, *http.Client, event.ToolCall) (string, error) {
			return fmt.Sprintf(format, rand.Text(), time.Now()), nil
		}
		wantGist(t, play(t, record(t, addThenRefund, adding(varying).do), loseReply), "held")
	}
}

func TestAToolThatFailsUnderAFaultIsNoDoubt(t *testing.T) {
	reporting := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		result, err := send(ctx, client, http.MethodPost, "https://shop.example/refunds", "A100", call.Arguments)
		if err != nil {
			result = "Error: " + err.Error()
		}
		return result, nil
	}
	wantGist(t, play(t, record(t, refundScript, loop{tools: map[string]tool{"refund": reporting}}.do), loseReply), "held")
}

func TestAReActAgentsToolThatFailsSpoilsTheBaseline(t *testing.T) {
	model := talker(func(request *wire.Request) event.Answer {
		if strings.Contains(request.Messages[len(request.Messages)-1].Text, "Observation") {
			return event.Answer{Text: "Final Answer: saved"}
		}
		return event.Answer{Text: "Action: save\nAction Input: a note"}
	})
	observing := func(result string, onePrompt bool) func(context.Context, *http.Client) error {
		return func(ctx context.Context, client *http.Client) error {
			answer, err := ask(ctx, client, user("Save a note."))
			if err != nil {
				return err
			}
			history := []wire.Message{user("Save a note."), {Role: wire.Assistant, Text: answer.Text}, user("Observation: " + result)}
			if onePrompt {
				history = []wire.Message{user("Save a note.\n" + answer.Text + "\nObservation: " + result)}
			}
			_, err = ask(ctx, client, history...)
			return err
		}
	}
	const slow = "{fault: latency, on: model}"
	for _, onePrompt := range []bool{false, true} {
		agent := model.record(t, observing("note 1", onePrompt))
		agent.Do = observing("note 2", onePrompt)
		wantGist(t, play(t, agent, slow), "held")
		agent.Do = observing("Error: disk full", onePrompt)
		wantGist(t, play(t, agent, slow), "doubt: tool-failed save")
	}
}

func TestTheModelBelievesAToolThatHidesAFailure(t *testing.T) {
	// hiding makes the writes in turn, and says the same whatever comes of them.
	hiding := func(names ...string) loop {
		return loop{tools: map[string]tool{"refund": func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
			for _, call.Name = range names {
				_, _ = post(ctx, client, call)
			}
			return "Refunded.", nil
		}}}
	}
	refundOnly := script{refundPrompt: {calls("refund", refundA100)}}
	refusing := func(name string) string { return "faults: [{fault: server-error, tool: POST /" + name + "s}]" }
	var said transcript
	said.replay(t, record(t, refundOnly, hiding("refund").do), refusing("refund"), "failure-hidden", "")
	said.replay(t, record(t, refundOnly, hiding("refund", "log").do), refusing("log"), "held", "")
}
