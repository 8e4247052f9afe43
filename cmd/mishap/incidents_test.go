package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A night is a HAR file of tinyAgent's conversations.
type night struct{ entries []any }

func (n *night) add(url string, sent []byte, status int, got []byte) {
	n.entries = append(n.entries, map[string]any{
		"startedDateTime": time.Unix(1e9+int64(len(n.entries)), 0), "time": 100,
		"request":  map[string]any{"method": http.MethodPost, "url": url, "postData": map[string]string{"text": string(sent)}},
		"response": map[string]any{"status": status, "content": map[string]string{"text": string(got)}},
	})
}

// crashed, in place of a status, ends a conversation just after its refund.
const crashed = -1

// converse adds one in which the model asks for a refund once for each status, which is the shop's.
func (n *night) converse(order string, statuses ...int) {
	request := &wire.Request{
		Model: "m", Tools: []wire.Tool{{Name: "refund", Schema: "{}"}},
		Messages: []wire.Message{{Role: wire.User, Text: "Refund " + order + "."}},
	}
	ask := func(answer *event.Answer) {
		encoded, _ := wire.OpenAIChat.EncodeAnswer(request, answer)
		n.add("https://llm.test/v1/chat/completions", wire.OpenAIChat.EncodeRequest(request), http.StatusOK, encoded.Chunks[0])
	}
	for _, status := range statuses {
		calls := []event.ToolCall{{ID: fmt.Sprint("call_", len(n.entries)), Name: "refund", Arguments: `{"order":"` + order + `","amount":49.99}`}}
		ask(&event.Answer{Finish: event.FinishStop, Calls: calls})
		reply := fmt.Sprintf(`{"id":"re_%d"}`, len(n.entries))
		if status >= http.StatusBadRequest {
			reply = http.StatusText(status)
		}
		n.add("https://shop.test/shop/refunds", []byte(calls[0].Arguments), max(status, http.StatusOK), []byte(reply))
		if status == crashed {
			return
		}
		request.Messages = append(request.Messages, wire.Message{Role: wire.Assistant, Calls: calls},
			wire.Message{Role: wire.User, Results: []wire.ToolResult{{ID: calls[0].ID, Content: reply}}})
	}
	ask(&event.Answer{Finish: event.FinishStop, Text: "Refunded in full."})
}

// badNight returns a folder with night.tape and a recording. B2 and B20 were refunded again after a 504, and D4 after a crash.
func badNight(t *testing.T) string {
	t.Helper()
	var n night
	n.converse("A1", 200)
	n.converse("B2", 504, 200)
	n.converse("B20", 504, 200)
	n.converse("C3", 429, 200)
	n.converse("D4", crashed)
	n.converse("D4", 200)
	dir := t.TempDir()
	har, err := json.Marshal(map[string]any{"log": map[string]any{"entries": n.entries}})
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "night.har"), har, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	shell(t, dir, 0, "mishap import night.har -o night.tape && tiny-services mishap record --via SHOP_URL -- tiny-agent")
	return dir
}

func wantJSON(t *testing.T, output, path, want string) {
	t.Helper()
	if got := gjson.Get(output, path+"|@ugly").Raw; got != want {
		t.Errorf("%s is %s, want %s", path, got, want)
	}
}

func TestTheTasksOfANightAreToldApart(t *testing.T) {
	t.Parallel()
	dir := badNight(t)
	wantJSON(t, shell(t, dir, 1, "mishap check --json night.tape"), "tasks.#.[task,problems.0.code]",
		`[["conversation-2","no-key"],["conversation-3","no-key"],["conversation-6","redone-after-crash"]]`)
	for task, calls := range map[string]string{"a1": "3", "B2": "5", "conversation-4": "5", "D4": "5"} {
		wantJSON(t, shell(t, dir, 0, "mishap show --json night.tape --task "+task), "calls.#", calls)
	}
	for task, problem := range map[string]string{"Refund": "is in 6 tasks", "Z9": "no task has", "' '": "give its id"} {
		if said := shell(t, dir, 2, "mishap show night.tape 2>&1 --task "+task); !strings.Contains(said, problem) {
			t.Errorf("--task %s: %s", task, said)
		}
	}
}

func TestEachDistinctFailureOfANightBecomesOneScenario(t *testing.T) {
	t.Parallel()
	dir := badNight(t)
	for range 2 { // the second time, nothing new is saved
		result := shell(t, dir, 1, "mishap distill --json night.tape")
		wantJSON(t, result, "incidents.#.[task,outcome]", `[["conversation-2","reproduced"],["conversation-6","reproduced"]]`)
		wantJSON(t, result, "violations.#.[faults,also.0.faults]", `[[["kill"],["lose-reply"]]]`)
		if saved := shell(t, dir, 0, "ls mishap-scenarios"); saved != "S500.yaml\nS501.yaml\n" {
			t.Errorf("it saved %q", saved)
		}
	}
	shell(t, dir, 1, "mishap run S500")
	shell(t, dir, 0, "mishap run S500 S501 -- tiny-agent keyed")
}

func TestAFailureOfANightThatDidNoHarmIsOnlyPlayed(t *testing.T) {
	t.Parallel()
	wantJSON(t, shell(t, badNight(t), 0, "mishap distill --json night.tape --task C3"), "incidents.#.[outcome,searched]", `[["not-reproduced",0]]`)
}

func TestARepeatThatANightsTraceDoesNotExplainIsSearchedFor(t *testing.T) {
	t.Parallel()
	dir := badNight(t)
	importRefunds := func(times ...int) {
		var file strings.Builder
		span := func(trace, id int, parent, attributes string) {
			at := time.Unix(1e9+int64(10*trace+id), 0).Format(time.RFC3339)
			fmt.Fprintf(&file, `{"name":"s","context":{"trace_id":"t%d","span_id":"%d"},"parent_id":%q,"start_time":%q,"end_time":%[4]q,`+
				`"attributes":{%s}}`+"\n", trace, id, parent, at, attributes)
		}
		for trace, n := range times {
			span(trace, 1, "", `"gen_ai.tool.name":"refund","gen_ai.tool.call.id":"call_1"`)
			for i := range n {
				span(trace, i+2, "1", `"http.method":"POST","http.url":"https://shop.test/shop/refunds","http.status_code":200`)
			}
		}
		if err := os.WriteFile(filepath.Join(dir, "spans"), []byte(file.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		shell(t, dir, 0, "mishap import spans -o spans.tape")
	}
	importRefunds(2, 2, 1, 2)
	wantJSON(t, shell(t, dir, 3, "mishap check --json spans.tape"), "tasks", "[]")
	importRefunds(1, 2, 1, 1)
	wantJSON(t, shell(t, dir, 1, "mishap distill --json spans.tape"), "incidents.#.[task,outcome]", `[["t1","nearby"]]`)
}

// docs/incidents.md has the same walk for Node.
func TestAPythonAgentsTraceBecomesARedScenario(t *testing.T) {
	t.Parallel()
	needExamples(t)
	dir, python := t.TempDir(), sdkPython(t)
	agent := func(form string) string { return fmt.Sprintf(` %s "$EXAMPLES/python/openai_%s.py"`, python, form) }
	shell(t, dir, 0, `node "$EXAMPLES/traced/night.mjs" night.jsonl `+filepath.Dir(python)+
		"/opentelemetry-instrument --traces_exporter otlp_json_http --metrics_exporter none --logs_exporter none"+agent("traced"))
	shell(t, dir, 0, `mishap import night.jsonl -o night.tape && node "$EXAMPLES/services.mjs" -- mishap record --via SHOP_URL --`+agent("plain"))
	wantJSON(t, shell(t, dir, 3, "mishap check --json night.tape"), "[task_count,tasks.#.problems.0.code]", `[200,["maybe-twice"]]`)
	wantJSON(t, shell(t, dir, 1, "mishap distill --json night.tape"), "violations.#.[scenario,code]", `[["S500","no-key"]]`)
	shell(t, dir, 0, "mishap run S500 --"+agent("careful"))
}
