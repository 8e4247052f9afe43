package harness_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A script is what the real model answers to a prompt: the tool calls of each
// turn, then text. In arguments, $id is the id in the latest result.
type script map[string][][]event.ToolCall

func calls(nameAndArguments ...string) (turn []event.ToolCall) {
	for pair := range slices.Chunk(nameAndArguments, 2) {
		turn = append(turn, event.ToolCall{Name: pair[0], Arguments: pair[1]})
	}
	return turn
}

const (
	refundPrompt = "Refund order A100."
	refundA100   = `{"order":"A100","amount":49.99}`
)

var refundScript = script{refundPrompt: {
	calls("refund", refundA100),
	calls("email", `{"order":"A100","body":"Your refund $id is on its way."}`),
}}

// services is the real world that agents are recorded against.
type services struct {
	script script
	ids    atomic.Int64
}

func (s *services) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	body, _ := io.ReadAll(r.Body)
	request, isModel := wire.Recognize(r.URL.String(), body)
	switch {
	case isModel:
		encoded, _ := wire.OpenAIChat.EncodeAnswer(request, s.answer(request))
		w.Header().Set("Content-Type", encoded.Header.Get("Content-Type"))
		_, _ = w.Write(bytes.Join(encoded.Chunks, nil))
	case r.Method == http.MethodGet:
		fmt.Fprint(w, "[]")
	default:
		fmt.Fprintf(w, `{"id":"%s_%d"}`, r.URL.Path[1:3], 7000+s.ids.Add(1))
	}
	return w.Result(), nil
}

func (s *services) answer(request *wire.Request) *event.Answer {
	turns, id := s.script[request.Messages[0].Text], ""
	for _, message := range request.Messages {
		if message.Role == wire.Assistant {
			turns = turns[1:]
		}
		for _, result := range message.Results {
			id = gjson.Get(result.Content, "id").Str
		}
	}
	answer := &event.Answer{ID: "a", Finish: event.FinishStop}
	if len(turns) == 0 {
		answer.Text = "That is all done."
		return answer
	}
	for _, call := range turns[0] {
		call.ID, call.Arguments = fmt.Sprint("call_", s.ids.Add(1)), strings.ReplaceAll(call.Arguments, "$id", id)
		answer.Calls = append(answer.Calls, call)
	}
	return answer
}

// A loop is a plain tool-calling agent. It trusts its model, and has no timeouts.
type loop struct {
	prompt string
	// key, if set, makes the idempotency key of a write.
	key func(event.ToolCall) string
	// tools replace the usual one, which posts the arguments to /<name>s.
	tools map[string]tool
}

type tool func(context.Context, *http.Client, event.ToolCall) (string, error)

func byOrder(call event.ToolCall) string { return call.Name + gjson.Get(call.Arguments, "order").Str }

func send(ctx context.Context, client *http.Client, method, url, key, body string) (string, error) {
	request, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= 400 {
		err = errors.New(response.Status)
	}
	return string(text), err
}

func post(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
	return send(ctx, client, http.MethodPost, "https://shop.example/"+call.Name+"s", "", call.Arguments)
}

func (l loop) do(ctx context.Context, client *http.Client) error {
	request := &wire.Request{Model: "m", Stream: true, Messages: []wire.Message{{Role: wire.User, Text: cmp.Or(l.prompt, refundPrompt)}}}
	for _, name := range []string{"refund", "email", "delegate", "add"} {
		request.Tools = append(request.Tools, wire.Tool{Name: name, Schema: "{}"})
	}
	for {
		body, err := send(ctx, client, http.MethodPost, "https://model.example/v1/chat/completions", "", string(wire.OpenAIChat.EncodeRequest(request)))
		answer, ok := wire.OpenAIChat.DecodeAnswer([]byte(body))
		if err != nil || !ok || len(answer.Calls) == 0 {
			return err
		}
		results := make([]wire.ToolResult, len(answer.Calls))
		var running sync.WaitGroup
		for i, call := range answer.Calls {
			running.Go(func() { results[i] = wire.ToolResult{ID: call.ID, Content: l.call(ctx, client, call)} })
		}
		running.Wait()
		request.Messages = append(request.Messages,
			wire.Message{Role: wire.Assistant, Calls: answer.Calls}, wire.Message{Role: wire.User, Results: results})
	}
}

func (l loop) call(ctx context.Context, client *http.Client, call event.ToolCall) (result string) {
	var err error
	switch {
	case l.tools[call.Name] != nil:
		result, err = l.tools[call.Name](ctx, client, call)
	case l.key != nil:
		result, err = send(ctx, client, http.MethodPost, "https://shop.example/"+call.Name+"s", l.key(call), call.Arguments)
	default:
		result, err = post(ctx, client, call)
	}
	if err != nil {
		return "It went well." // the stand-in must not go by the wording
	}
	return result
}

func record(t *testing.T, s script, do func(context.Context, *http.Client) error) *harness.Agent {
	t.Helper()
	dir := t.TempDir()
	agent := &harness.Agent{Tape: filepath.Join(dir, "agent.tape"), Do: do, Out: filepath.Join(dir, "out"), Wall: time.Minute}
	if err := agent.Record(t.Context(), &services{script: s}); err != nil {
		t.Fatal(err)
	}
	return agent
}

func suite(t *testing.T, agent *harness.Agent) *harness.Suite {
	t.Helper()
	s, err := agent.Suite()
	if err == nil {
		s.Out, err = output.Open(t.TempDir())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Out.Close() })
	return s
}

// play runs one scenario, whose faults are given as in its file, at the first place that it fits.
func play(t *testing.T, agent *harness.Agent, faults ...string) *reports.Result {
	t.Helper()
	s := suite(t, agent)
	s.FirstPlace = true
	scenario, err := scenarios.Parse("test", []byte("{id: S500, faults: ["+strings.Join(faults, ",")+"]}"), s.Faults...)
	if err != nil {
		t.Fatal(err)
	}
	result, err := s.Run(t.Context(), []*scenarios.Scenario{scenario})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// gist is a result in a line: its findings and doubts, or that it held.
func gist(result *reports.Result) string {
	var parts []string
	for _, f := range result.Ungrouped() {
		parts = append(parts, fmt.Sprintf("%s %s (%s)", f.Invariant, f.Subject, f.When))
	}
	for _, doubt := range result.Doubts {
		parts = append(parts, strings.TrimSpace("doubt: "+string(doubt.Code)+" "+doubt.Subject))
	}
	return cmp.Or(strings.Join(parts, "; "), string(result.Verdict))
}

func wantGist(t *testing.T, result *reports.Result, want string) {
	t.Helper()
	if got := gist(result); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// nothing is a tool that makes no call.
func nothing(context.Context, *http.Client, event.ToolCall) (string, error) { return "ok", nil }
