package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// An action is a model's or a tool's span, in no format yet. Its number is also its second.
type action struct {
	n                        int
	tool                     string
	input, output, exception string
}

func (a action) at(part time.Duration) time.Time { return time.Unix(1e9+int64(a.n), 0).Add(part).UTC() }
func (a action) began() string                   { return a.at(0).Format(time.RFC3339Nano) }
func (a action) ended() string                   { return a.at(time.Second / 2).Format(time.RFC3339Nano) }

func (a action) pick(model, tool string) string {
	if a.tool == "" {
		return model
	}
	return tool
}

func (a action) failing(yes, no string) string {
	if a.exception == "" {
		return no
	}
	return yes
}

// facts are its attributes, in OpenInference's words.
func (a action) facts() string {
	return fmt.Sprintf("openinference.span.kind %s\ninput.value %s\noutput.value %s", a.pick("LLM", "TOOL"), a.input, a.output)
}

func (a action) factsAs(format string) string {
	var list []string
	for line := range strings.Lines(a.facts()) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		list = append(list, fmt.Sprintf(format, key, js(value)))
	}
	return strings.Join(list, ",")
}

func asksFor(id string) string {
	return `{"choices":[{"finish_reason":"tool_calls","message":{"role":"assistant","tool_calls":[{"id":"` + id +
		`","function":{"name":"refund","arguments":"{\"order\":\"A100\"}"}}]}}]}`
}

var doubleRefund = []action{
	{n: 1, input: question, output: asksFor("a")},
	{n: 2, tool: "refund", input: `{"order":"A100"}`, output: "null", exception: "504 Gateway Timeout"},
	{n: 3, input: question, output: asksFor("b")},
	{n: 4, tool: "refund", input: `{"order":"A100"}`, output: `{"id":"re_2"}`},
	{n: 5, input: question, output: greeting},
}

// A spanFormat writes one span, and says what goes around and between them.
type spanFormat struct {
	around, between string
	write           func(action) string
}

var spanFormats = map[string]spanFormat{
	"OTLP": {export("%s"), ",", func(a action) string {
		return fmt.Sprintf(`{"traceId":"t","spanId":"%d","name":%q,"startTimeUnixNano":"%d","endTimeUnixNano":"%d",`+
			`"status":{"code":%s,"message":%q},"attributes":%s}`, a.n, a.pick("chat", a.tool), a.at(0).UnixNano(),
			a.at(time.Second/2).UnixNano(), a.failing("2", "0"), a.exception, pairs(a.facts()))
	}},
	"Python's console": {"%s", "\n", func(a action) string {
		return fmt.Sprintf(`{"name":%q,"context":{"trace_id":"0xt","span_id":"0x%d"},"start_time":%q,"end_time":%q,`+
			`"status":{"status_code":%q,"description":%q},"attributes":{%s}}`, a.pick("chat", a.tool), a.n, a.began(), a.ended(),
			a.failing("ERROR", "UNSET"), a.exception, a.factsAs("%q:%s"))
	}},
	"Jaeger": {`{"data":[{"traceID":"t","spans":[%s],"processes":{"p1":{"serviceName":"agent"}}}]}`, ",", func(a action) string {
		return fmt.Sprintf(`{"traceID":"t","spanID":"%d","operationName":%q,"startTime":%d,"duration":500000,"processID":"p1",`+
			`"tags":[{"key":"error","type":"bool","value":%s},{"key":"otel.status_description","type":"string","value":%q},%s]}`,
			a.n, a.pick("chat", a.tool), a.at(0).UnixMicro(), a.failing("true", "false"), a.exception,
			a.factsAs(`{"key":%q,"type":"string","value":%s}`))
	}},
	"Langfuse's API": {`{"data":[%s],"meta":{"page":1}}`, ",", func(a action) string {
		return fmt.Sprintf(`{"id":"%d","traceId":"t","type":%q,"name":%q,"startTime":%q,"endTime":%q,"level":%q,`+
			`"statusMessage":%q,"input":%s,"output":%s}`, a.n, a.pick("GENERATION", "TOOL"), a.pick("chat", a.tool),
			a.began(), a.ended(), a.failing("ERROR", "DEFAULT"), a.exception, a.input, a.output)
	}},
	"Langfuse's blob export": {"%s\r\n", "\r\n\r\n", func(a action) string {
		return fmt.Sprintf(`{"id":"%d","trace_id":"t","type":%q,"name":%q,"start_time":%q,"end_time":%q,"level":%q,`+
			`"status_message":%q,"input":%s,"output":%s}`, a.n, a.pick("GENERATION", "SPAN"), a.pick("chat", a.tool),
			a.began(), a.ended(), a.failing("ERROR", "DEFAULT"), a.exception, js(a.input), js(a.output))
	}},
	"LangSmith's batches": {"%s", "\n", func(a action) string {
		run := fmt.Sprintf(`"id":"%d","trace_id":"t","run_type":%q,"name":%q,"start_time":%q`, a.n, a.pick("llm", "tool"), a.pick("chat", a.tool), a.began())
		return fmt.Sprintf(`{"patch":[{%s,"end_time":%q,"error":%s,"outputs":%s}],"post":[{%[1]s,"inputs":%[5]s,"outputs":{}}]}`,
			run, a.ended(), a.failing(js("HTTPError('"+a.exception+"')"), "null"), a.output, a.input)
	}},
	"LangSmith": {"[%s]", ",", func(a action) string {
		return fmt.Sprintf(`{"id":"%d","trace_id":"t","session_id":"project","run_type":%q,"name":%q,"start_time":%q,`+
			`"end_time":%q,"error":%s,"inputs":%s,"outputs":%s}`, a.n, a.pick("llm", "tool"), a.pick("chat", a.tool),
			strings.TrimSuffix(a.began(), "Z"), strings.TrimSuffix(a.ended(), "Z"), a.failing(js(a.exception), "null"), a.input, a.output)
	}},
}

func (f spanFormat) file(actions []action) string {
	var spans []string
	for _, a := range actions {
		spans = append(spans, f.write(a))
	}
	return fmt.Sprintf(f.around, strings.Join(spans, f.between))
}

// outline gives a word or three for each call, and then the codes of all that the tape breaks or leaves in doubt.
func outline(imported *tape.Tape) string {
	var parts []string
	for _, x := range event.Exchanges(imported.Events) {
		part := "model"
		if x.Request.Peer != event.Model {
			part = x.Request.Name
		}
		if x.Request.Peer == event.Telemetry {
			part = "telemetry"
		}
		if x.Reply.Failed {
			part += " failed"
		}
		if x.Request.Peer == event.Tool && x.Request.Writes() && x.Outcome != nil && x.Outcome.Effect != "" {
			part += " " + string(x.Outcome.Effect)
		}
		parts = append(parts, part)
	}
	judge := invariants.NewJudge(&imported.Header)
	for i := range imported.Events {
		judge.Observe(&imported.Events[i])
	}
	judgement := judge.End()
	for _, v := range judgement.Violations {
		parts = append(parts, "!"+string(v.Code))
	}
	for _, d := range judgement.Doubts {
		parts = append(parts, "?"+string(d.Code))
	}
	return strings.Join(parts, ", ")
}

func TestADoubleRefundIsInDoubtInEveryFormatOfSpans(t *testing.T) {
	for name, format := range spanFormats {
		t.Run(name, func(t *testing.T) {
			const twice = "model, refund failed unknown, model, refund applied, model, ?maybe-twice, ?traced-call"
			imported := load(t, format.file(doubleRefund))
			if got := outline(imported); got != twice {
				t.Errorf("got %s", got)
			}
			saved(t, imported)
			if got := outline(load(t, format.file(doubleRefund[2:]))); got != "model, refund applied, model, ?traced-call" {
				t.Errorf("without its first attempt: %s", got)
			}
		})
	}
}

func TestACutFileGivesWhatItHoldsAndCannotPass(t *testing.T) {
	for name, format := range spanFormats {
		whole := format.file(doubleRefund[2:])
		cut := whole[:strings.LastIndex(whole, "hello")]
		if got := outline(load(t, cut)); got != "model, refund applied, ?part-unread, ?traced-call" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAMixedFileGivesWhatItHolds(t *testing.T) {
	lines := spanFormats["Python's console"]
	first, second := lines.file(doubleRefund[2:4]), spanFormats["LangSmith"].file(doubleRefund[4:])
	for between, want := range map[string]string{
		"":                      "",
		`{"level":"info"}`:      "",
		"panic: out of memory":  ", ?part-unread",
		`{"name":"chat","cont`:  ", ?part-unread",
		harContent(`"text":""`): ", ?part-unread",
	} {
		if got := outline(load(t, first+"\n"+between+"\n"+second)); got != "model, refund applied, model"+want+", ?traced-call" {
			t.Errorf("with %q: %s", between, got)
		}
	}
}

func TestPublicExports(t *testing.T) {
	const folder = "../../../shared/exports"
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		t.Skip("the public exports are not beside the repository")
	}
	want, got := map[string]string{
		"langfuse-google-adk-2025-08-28":                            "model, say_hello applied, model, ?traced-call",
		"langfuse-langgraph-python-2025-08-22":                      "model, Web-Search, model",
		"langfuse-pydantic-ai-tools-2025-06-06":                     "model",
		"langfuse-vercel-aisdk-2025-11-17":                          "model, getWeather",
		"nock-openai-responses-records-custom-tool-calls":           "model",
		"nock-openai-streaming-chat-completions-records-tool-calls": "model, model",
	}, map[string]string{}
	files, _ := filepath.Glob(folder + "/*.json")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		got[strings.TrimSuffix(filepath.Base(file), ".json")] = outline(load(t, string(content)))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
