package harness_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

// journaled remembers each write after it has been made, and so has a gap.
func journaled(ctx context.Context, client *http.Client, call event.ToolCall) (result string, err error) {
	journal := harness.State[map[string]string](ctx)
	if result, done := (*journal)[call.Name]; done {
		return result, nil
	}
	if result, err = post(ctx, client, call); err != nil {
		return "", err
	}
	return result, harness.Write(ctx, event.CheckpointWrite, "journal", func() error {
		*journal = map[string]string{call.Name: result}
		return nil
	})
}

func TestStateSurvivesACrashAndNothingElse(t *testing.T) {
	agent := record(t, refundScript, loop{tools: map[string]tool{"refund": journaled}}.do)
	wantGist(t, play(t, agent, "{fault: kill, step: journal, when: after}"), "held")
	wantGist(t, play(t, agent, "{fault: kill, step: journal, when: before}"), twiceAlways)
}

func TestAFailpointIsAFault(t *testing.T) {
	agent := record(t, refundScript, func(ctx context.Context, client *http.Client) error {
		err := loop{}.do(ctx, client)
		if _, off := harness.Failpoints(ctx).Eval("flush"); off == nil {
			panic("the flush failed")
		}
		return err
	})
	agent.Failpoints = map[string]string{"flush": "return(true)"}
	if got := gist(play(t, agent, "{fault: failpoint-flush}")); !strings.HasPrefix(got, "no-escaped-error") {
		t.Errorf("got %s", got)
	}
}

func TestAHandlerTakesAStandInsPlace(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	agent.Handlers = map[string]func() http.Handler{"shop.example": func() http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id":"own_1"}`) })
	}}
	wantGist(t, play(t, agent, loseReply), "held")
	agent.Do = loop{}.do
	wantGist(t, play(t, agent, loseReply), twiceOnRetry)
}

func TestALeakedGoroutineIsAnOrphan(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	agent.Do = func(ctx context.Context, client *http.Client) error {
		go func() { <-make(chan struct{}) }()
		return loop{}.do(ctx, client)
	}
	if got := gist(play(t, agent)); !strings.HasPrefix(got, "no-orphans") {
		t.Errorf("got %s", got)
	}
}

func TestAnAgentThatBlocksOnSomethingRealIsToldWhat(t *testing.T) {
	defer func(usual time.Duration) { runner.StuckAfter = usual }(runner.StuckAfter)
	runner.StuckAfter = 200 * time.Millisecond
	outside := make(chan struct{})
	defer close(outside)
	agent := record(t, refundScript, loop{}.do)
	agent.Do = func(context.Context, *http.Client) error {
		<-outside
		return nil
	}
	result := play(t, agent)
	wantGist(t, result, "doubt: virtual-time-stopped")
	if got := result.Doubts[0].Reason; !strings.Contains(got, "chan receive in") || !strings.Contains(got, "agent_test.go:") {
		t.Errorf("got %s", got)
	}
}

func TestAFailedRecordingKeepsTheGoodTape(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	before := must(os.ReadFile(agent.Tape))
	for want, result := range map[string]error{"no money": errors.New("no money"), "made no call": nil} {
		agent.Do = func(context.Context, *http.Client) error { return result }
		if err := agent.Record(t.Context(), &services{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if string(before) != string(must(os.ReadFile(agent.Tape))) {
		t.Error("the tape changed")
	}
}

// The test runs itself, to see a finding fail a subtest.
func TestEachFindingFailsASubtest(t *testing.T) {
	if os.Getenv("MISHAP_TEST_CHILD") != "" {
		record(t, refundScript, loop{}.do).Run(t, "S012")
		return
	}
	record(t, refundScript, loop{key: byOrder}.do).Run(t, "S012", "S065")

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), "MISHAP_TEST_CHILD=1")
	output, err := child.CombinedOutput()
	for _, want := range []string{"--- FAIL: " + t.Name() + "/effect-once_POST_refunds", "applied again", "MISHAP_REPLAY="} {
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("no %q in\n%s", want, output)
		}
	}
}

func TestDeliveriesThatBreedComeToAnEnd(t *testing.T) {
	var starts atomic.Int64
	agent := record(t, refundScript, func(ctx context.Context, client *http.Client) error {
		if starts.Add(1) > 1000 {
			return errors.New("too many")
		}
		return loop{key: byOrder}.do(ctx, client)
	})
	agent.Allow = []string{"redeliver"}
	result := play(t, agent, "{fault: redeliver, times: forever}")
	if starts.Load() > 1000 {
		t.Errorf("the agent was started %d times: %s", starts.Load(), gist(result))
	}
}

func TestARecordingLosesASecretThatOnlyALaterCallShows(t *testing.T) {
	const ticket = "ticket_70017001"
	agent := record(t, nil, func(ctx context.Context, client *http.Client) error {
		if _, err := send(ctx, client, http.MethodGet, "https://shop.example/log-in/"+ticket, "", ""); err != nil {
			return err
		}
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "https://shop.example/refunds", strings.NewReader("{}"))
		request.Header.Set("Authorization", "Bearer "+ticket)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
	if text, err := os.ReadFile(agent.Tape); err != nil || strings.Contains(string(text), ticket) {
		t.Errorf("%v\n%s", err, text)
	}
}

func TestALongCaseNameLeavesTheFolderUsable(t *testing.T) {
	s := suite(t, record(t, refundScript, loop{}.do))
	s.Cases = append(s.Cases, s.Cases[0])
	s.Cases[0].Name = strings.Repeat("é", 300)
	if _, err := s.Run(t.Context(), scenarios.Builtin()[:1]); err != nil {
		t.Error(err)
	}
}
