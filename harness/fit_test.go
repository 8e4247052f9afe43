package harness_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// runOwn plays a user's scenario beside one that holds. Its keys begin on line 2.
func runOwn(t *testing.T, s *harness.Suite, keys string) (*reports.Result, error) {
	t.Helper()
	own := must(scenarios.Parse("own.yaml", []byte("id: S500\n"+keys)))
	return s.Run(t.Context(), []*scenarios.Scenario{scenarios.Builtin()[0], own})
}

func faults(rules ...string) string { return "faults:\n  - {" + strings.Join(rules, "}\n  - {") + "}" }

func withUndo(agent *harness.Agent) *harness.Agent {
	agent.Rules.Tools = []tape.Tool{{Name: "DELETE /refunds/*", Undoes: "POST /refunds"}}
	return agent
}

func TestAUsersScenarioThatFitsNothingIsRefused(t *testing.T) {
	agent := withUndo(record(t, refundScript, loop{key: byOrder}.do))
	const lose = "fault: lose-reply, "
	for keys, want := range map[string]string{
		"case: mian\nfaults: []":                          `own.yaml:2: case: there is no case "mian" (did you mean main?)`,
		"case: main.tape\nfaults: []":                     `(did you mean main?)`,
		faults(lose + "tool: POST /refund"):               `own.yaml:3: tool: no call is named "POST /refund" (did you mean POST /refunds?)`,
		faults(lose + "tool: refund"):                     `(did you mean POST /refunds?)`,
		faults(lose + "step: POST /email"):                `own.yaml:3: step: no step is named "POST /email" (did you mean POST /emails?)`,
		faults(lose + "resource: bank"):                   `resource: no call goes to "bank" (there is only model.example, shop.example)`,
		faults(lose + "tenant: acme"):                     `tenant: no task is for the tenant "acme"`,
		faults(lose + "nth: 3"):                           `nth: there is no match number 3, as the agent gets to 2`,
		faults(lose + "step: model 1"):                    `fault: lose-reply cannot hit model 1`,
		faults("fault: mcp-exit"):                         `fault: mcp-exit has nothing to hit, as it needs MCP`,
		faults("fault: freeze"):                           `fault: freeze needs freeze`,
		faults("fault: hang, tool: DELETE /refunds/*"):    `put the fault that leads there first`,
		faults(lose, "fault: hang, tool: POST /emials"):   `own.yaml:4: tool: no call is named "POST /emials" (did you mean POST /emails?)`,
		faults(lose, "fault: hang, step: model 9"):        `own.yaml:4: step: no step is named "model 9"`,
		faults(lose, "fault: hang, tool: DELETE /refund"): `(did you mean DELETE /refunds/*?)`,
	} {
		if _, err := runOwn(t, suite(t, agent), keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", keys, err, want)
		}
	}
}

func TestAUsersScenarioThatFitsIsPlayed(t *testing.T) {
	// This agent turns to a second service only when the first one fails.
	failOver := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		result, err := send(ctx, client, http.MethodPost, "https://shop.example/emails", byOrder(call), call.Arguments)
		if err != nil {
			return send(ctx, client, http.MethodGet, "https://backup.example/status", "", "")
		}
		return result, nil
	}
	agent := withUndo(record(t, refundScript, loop{key: byOrder, tools: map[string]tool{"email": failOver}}.do))
	const refuse = "fault: refuse, tool: POST /emails"
	for _, keys := range []string{
		"case: Main\n" + faults(refuse),
		faults("fault: lose-reply, tool: post /refunds"),
		faults("fault: lose-reply, nth: 2, resource: shop.example"),
		faults(refuse, "fault: latency, resource: backup.example, then: true"),
		faults(refuse, "fault: latency, tool: GET /status"),
		faults("fault: latency, on: write, nth: 3", "fault: refuse, tool: POST /refunds"),
		// A careful agent may never get to these.
		faults(refuse, "fault: latency, tool: DELETE /refunds/*"),
		faults(refuse, "fault: failing-undo"),
		faults(refuse, "fault: latency, on: write, nth: 9"),
	} {
		if result, err := runOwn(t, suite(t, agent), keys); err != nil || len(result.Skipped) > 0 || result.Runs < 2 {
			t.Errorf("%s\ngot %v, %+v", keys, err, result)
		}
	}
}

func TestEveryShardRefusesOrNoneDoes(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	for index := 1; index <= 3; index++ {
		for tool, refused := range map[string]bool{"POST /refunds": false, "POST /refund": true} {
			s := suite(t, agent)
			s.Shard = reports.Shard{Index: index, Of: 3}
			if _, err := runOwn(t, s, faults("fault: lose-reply, tool: "+tool)); (err != nil) != refused {
				t.Errorf("shard %d, %s: %v", index, tool, err)
			}
		}
	}
}

func TestAnAgentsRulesMustFitItsTape(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	agent.Rules.Tools = []tape.Tool{{Name: "POST /refund", IgnoresKey: true}}
	if _, err := agent.Suite(); err == nil || !strings.Contains(err.Error(), "did you mean POST /refunds?") {
		t.Errorf("got %v", err)
	}
}

func TestADistilledScenarioIsOneThatRunAccepts(t *testing.T) {
	s, dir := suite(t, record(t, refundScript, loop{key: byOrder}.do)), t.TempDir()
	incident := &scenarios.Scenario{Version: scenarios.Version, ID: "S500", Title: "a night", Faults: []fault.Rule{
		{Fault: "lose-reply", Tool: "POST /refunds"}, {Fault: "refuse", Tool: "GET /retired"}, {Fault: "latency", Tool: "POST /emails"},
	}}
	played := &tape.Tape{Header: tape.Header{Scenario: must(json.Marshal(incident))}}
	night := search.Incident{Task: "main", Tape: played, Problem: result.Problem{Invariant: "effect-once"}}
	must(s.Distill(t.Context(), &search.Evidence{Name: "night", Incidents: []search.Incident{night}}, dir))
	saved := must(scenarios.ReadDir(dir))
	if got := strings.Join(saved[0].Names(), " "); got != "lose-reply latency" {
		t.Errorf("saved %s", got)
	}
	wantGist(t, must(s.Run(t.Context(), saved)), "held")
}
