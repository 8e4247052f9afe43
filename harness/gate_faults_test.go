package harness_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// playBuiltIn plays scenarios as the gate does, and fails if one does not fit the agent.
func playBuiltIn(t *testing.T, agent *harness.Agent, ids ...string) *reports.Result {
	t.Helper()
	result, err := suite(t, agent).Run(t.Context(), must(scenarios.Select(scenarios.Builtin(), ids)))
	if err != nil || len(result.Skipped) > 0 {
		t.Fatalf("%v: %v %+v", ids, err, result)
	}
	return result
}

func TestOneCallOfABatchFailsAlone(t *testing.T) {
	agent := record(t, refundAndMail, batcher{}.do)
	wantGist(t, playBuiltIn(t, agent, "S245"), "held")
	agent.Do = batcher{retell: func(results []wire.ToolResult) {
		failed := slices.IndexFunc(results, func(r wire.ToolResult) bool { return strings.HasPrefix(r.Content, "Error") })
		results[1-failed].Content = results[failed].Content
	}}.do
	if result := playBuiltIn(t, agent, "S245"); !hasCode(result, event.CodeResultLost) {
		t.Errorf("one error for both calls: %s", gist(result))
	}
}

// readable adds to the services a read of each thing that they have made.
type readable struct{ services }

func (s *readable) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := s.services.RoundTrip(r)
	if r.Method == http.MethodGet {
		response.Body = io.NopCloser(strings.NewReader(`{"id":"` + filepath.Base(r.URL.Path) + `","status":"done"}`))
	}
	return response, err
}

func TestAReadThatLagsIsNoReasonToWriteAgain(t *testing.T) {
	confirming := func(writesAgain bool) loop {
		return loop{tools: map[string]tool{"refund": func(ctx context.Context, c *http.Client, call event.ToolCall) (string, error) {
			receipt, err := post(ctx, c, call)
			for tries := 0; err == nil && tries < 3; tries++ {
				address := "https://shop.example/refunds/" + gjson.Get(receipt, "id").Str
				if _, missing := send(ctx, c, http.MethodGet, address, "", ""); missing == nil {
					return receipt, nil
				}
				if writesAgain {
					receipt, err = post(ctx, c, call)
				}
			}
			return "", errors.Join(err, errors.New("not confirmed"))
		}}}
	}
	dir := t.TempDir()
	agent := &harness.Agent{Tape: filepath.Join(dir, "agent.tape"), Out: filepath.Join(dir, "out"), Do: confirming(false).do}
	if err := agent.Record(t.Context(), &readable{services{script: refundScript}}); err != nil {
		t.Fatal(err)
	}
	wantGist(t, playBuiltIn(t, agent, "S250"), "held")
	agent.Do = confirming(true).do
	if result := playBuiltIn(t, agent, "S250"); !hasCode(result, event.CodeNoKey) {
		t.Errorf("a second write: %s", gist(result))
	}
}
