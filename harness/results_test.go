package harness_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var refundAndMail = script{refundPrompt: {calls("refund", refundA100, "email", `{"to":"ann","ticket":"T77"}`)}}

// A batcher runs one batch of tool calls, tells the model of them, and fails unless all worked.
type batcher struct {
	// retell may change the results after a failure.
	retell func(results []wire.ToolResult)
	// save, if set, stores each entry of the conversation.
	save func(ctx context.Context, client *http.Client, n int, entry string) error
}

func (b batcher) do(ctx context.Context, client *http.Client) (failure error) {
	request := &wire.Request{Model: "m", Messages: []wire.Message{user(refundPrompt)}}
	request.Tools = []wire.Tool{{Name: "refund", Schema: "{}"}, {Name: "email", Schema: "{}"}}
	answer, err := chat{}.ask(ctx, client, request, 0)
	if err != nil {
		return err
	}
	var results []wire.ToolResult
	for n, call := range answer.Calls {
		content, err := post(ctx, client, call)
		if err != nil {
			content, failure = "Error: "+err.Error(), err
		}
		results = append(results, wire.ToolResult{ID: call.ID, Content: content})
		if b.save != nil {
			failure = errors.Join(failure, b.save(ctx, client, n, fmt.Sprintf(`{"call":%q,"result":%q}`, call.ID, content)))
		}
	}
	if failure != nil && b.retell != nil {
		b.retell(results)
	}
	request.Messages = append(request.Messages,
		wire.Message{Role: wire.Assistant, Calls: answer.Calls}, wire.Message{Role: wire.User, Results: results})
	_, err = chat{}.ask(ctx, client, request, 1)
	return errors.Join(failure, err)
}

func TestAResultIsComparedWithWhatArrived(t *testing.T) {
	agent := record(t, refundAndMail, batcher{}.do)
	for name, c := range map[string]struct {
		first func(own, failed string) string
		want  event.Code
	}{
		"as it was":          {func(own, _ string) string { return own }, ""},
		"in other words":     {func(string, string) string { return "The refund was created." }, ""},
		"beside a warning":   {func(own, failed string) string { return failed + " elsewhere; " + own }, ""},
		"its sibling's":      {func(_, failed string) string { return failed }, event.CodeResultLost},
		"as a bare sentence": {func(string, string) string { return "The batch was aborted" }, event.CodeResultLost},
		"blank":              {func(string, string) string { return "undefined" }, event.CodeResultLost},
	} {
		agent.Do = batcher{retell: func(r []wire.ToolResult) { r[0].Content = c.first(r[0].Content, r[1].Content) }}.do
		result := play(t, agent, "{fault: server-error, tool: POST /emails}")
		if got := gist(result); c.want == "" && got != "held" || c.want != "" && !hasCode(result, c.want) {
			t.Errorf("%s: %s", name, got)
		}
	}
	agent.Do = batcher{retell: func(r []wire.ToolResult) { r[0].Content, r[1].Content = r[1].Content, r[0].Content }}.do
	if result := play(t, agent, "{fault: server-error, tool: POST /refunds}"); !hasCode(result, event.CodeResultSwapped) {
		t.Errorf("swapped: %s", gist(result))
	}
}

func hasCode(result *reports.Result, code event.Code) bool {
	return slices.ContainsFunc(result.Ungrouped(), func(f reports.Finding) bool { return f.Code == code })
}

func TestAStoreBehindHTTPMustGetEachResult(t *testing.T) {
	saving := func(attempts int, reads bool) batcher {
		return batcher{save: func(ctx context.Context, client *http.Client, n int, entry string) error {
			const session = "https://store.example/v1/sessions/s1"
			if reads {
				_, _ = send(ctx, client, http.MethodGet, session, "", "")
			}
			for range attempts {
				receipt, err := send(ctx, client, http.MethodPut, fmt.Sprint(session, "/items/", n), "", entry)
				if err == nil && strings.Contains(receipt, "id") {
					break
				}
			}
			return nil
		}}
	}
	agent := record(t, refundAndMail, saving(2, true).do)
	agent.Rules.Bookkeeping = []string{"PUT /v1/sessions/*/items/*"}
	wantGist(t, play(t, agent, "{fault: write-fails, on: commit}"), "held")
	wantGist(t, play(t, agent, "{fault: write-unacknowledged, on: commit}"), "held")
	if result := play(t, agent, "{fault: kill, on: commit}"); !strings.Contains(gist(result), "effect-once") {
		t.Errorf("a kill there: %s", gist(result))
	}
	agent.Do = saving(1, true).do
	if result := play(t, agent, "{fault: write-fails, on: commit}"); !hasCode(result, event.CodeResultNotStored) {
		t.Errorf("with no second attempt: %s", gist(result))
	}
	// What this agent would make of its store after a restart is unknown, as the stand-in has kept nothing.
	agent.Do = func(ctx context.Context, client *http.Client) error {
		_, _ = send(ctx, client, http.MethodGet, "https://store.example/v1/sessions/s1", "", "")
		return saving(2, true).do(ctx, client)
	}
	wantGist(t, play(t, agent, "{fault: kill, on: commit}"), "doubt: stale-guard GET /v1/sessions/*")
}
