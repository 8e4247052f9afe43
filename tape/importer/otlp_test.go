package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

func export(spans ...string) string {
	return `{"resourceSpans":[{"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + `]}]}]}`
}

// pairs writes attributes from lines of "key value".
func pairs(lines string) string {
	var list []string
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		list = append(list, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%s}}`, key, js(value)))
	}
	return "[" + strings.Join(list, ",") + "]"
}

func spanAt(id int, trace, more, lines string) string {
	return fmt.Sprintf(`{"traceId":%q,"spanId":"%d","startTimeUnixNano":"%[2]d000","endTimeUnixNano":"%[2]d500",%s"attributes":%s}`, trace, id, more, pairs(lines))
}

func lone(lines string) string { return export(spanAt(1, "t", "", lines)) }

func happened(name, lines string) string {
	return fmt.Sprintf(`{"name":%q,"eventName":%[1]q,"traceId":"t","spanId":"1","attributes":%s}`, name, pairs(lines))
}

var strandsEvents = strings.Join([]string{
	happened("gen_ai.user.message", `content [{"text":"hi"}]`),
	happened("gen_ai.assistant.message", `content [{"toolUse":{"toolUseId":"a","name":"look","input":{}}}]`),
	happened("gen_ai.tool.message", `content [{"toolResult":{"toolUseId":"a","content":"ok"}}]`),
	happened("gen_ai.choice", `message [{"toolUse":{"toolUseId":"b","name":"pay","input":{"n":1}}}]`),
}, ",")

// conventions all trace the same call.
var conventions = map[string]string{
	"GenAI": lone(`gen_ai.operation.name chat
		gen_ai.input.messages [{"role":"user","parts":[{"type":"text","content":"hi"}]},{"role":"assistant","parts":[{"type":"tool_call","id":"a","name":"look"}]},{"role":"tool","parts":[{"type":"tool_call_response","id":"a","response":"ok"}]}]
		gen_ai.output.messages [{"role":"assistant","parts":[{"type":"reasoning","content":"hm"},{"type":"tool_call","id":"b","name":"pay","arguments":{"n":1}}]}]`),
	"GenAI events": export(spanAt(1, "t", `"events":[`+strandsEvents+`],`, "gen_ai.operation.name chat")),
	"GenAI logs": lone("gen_ai.operation.name chat") + "\n" + `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` +
		strandsEvents + `]}]}]}`,
	"events in an attribute": lone(`gen_ai.request.model m
		events [{"event.name":"gen_ai.user.message","content":"hi"},{"event.name":"gen_ai.assistant.message","tool_calls":[{"id":"a","function":{"name":"look"}}]},{"event.name":"gen_ai.tool.message","id":"a","content":"ok"},{"event.name":"gen_ai.choice","message":{"role":"assistant","tool_calls":[{"id":"b","function":{"name":"pay","arguments":{"n":1}}}]}}]`),
	"OpenLLMetry": lone(`llm.request.type chat
		gen_ai.prompt.0.role user
		gen_ai.prompt.0.content hi
		gen_ai.prompt.2.role assistant
		gen_ai.prompt.2.tool_calls.0.id a
		gen_ai.prompt.2.tool_calls.0.name look
		gen_ai.prompt.10.role tool
		gen_ai.prompt.10.tool_call_id a
		gen_ai.prompt.10.content ok
		gen_ai.completion.0.finish_reason tool_calls
		gen_ai.completion.0.tool_calls.0.id b
		gen_ai.completion.0.tool_calls.0.name pay
		gen_ai.completion.0.tool_calls.0.arguments {"n":1}`),
	"OpenInference": lone(`openinference.span.kind LLM
		llm.input_messages.0.message.role user
		llm.input_messages.0.message.contents.0.message_content.type text
		llm.input_messages.0.message.contents.0.message_content.text hi
		llm.input_messages.1.message.role assistant
		llm.input_messages.1.message.tool_calls.0.tool_call.id a
		llm.input_messages.1.message.tool_calls.0.tool_call.function.name look
		llm.input_messages.2.message.role tool
		llm.input_messages.2.message.tool_call_id a
		llm.input_messages.2.message.content ok
		llm.output_messages.0.message.role assistant
		llm.output_messages.0.message.tool_calls.0.tool_call.id b
		llm.output_messages.0.message.tool_calls.0.tool_call.function.name pay
		llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments {"n":1}`),
	"Vercel": lone(`ai.operationId ai.generateText.doGenerate
		ai.prompt.messages [{"role":"user","content":[{"type":"text","text":"hi"}]},{"role":"assistant","content":[{"type":"tool-call","toolCallId":"a","toolName":"look"}]},{"role":"tool","content":[{"type":"tool-result","toolCallId":"a","output":"ok"}]}]
		ai.response.toolCalls [{"toolCallId":"b","toolName":"pay","input":"{\"n\":1}"}]`),
	"ADK, on the outer span": export(spanAt(2, "t", `"parentSpanId":"1",`, "gen_ai.operation.name generate_content"), spanAt(1, "t", "", `gen_ai.request.model m
		gcp.vertex.agent.llm_request {"contents":[{"role":"user","parts":[{"text":"hi"}]},{"role":"model","parts":[{"function_call":{"id":"a","name":"look"}}]},{"role":"user","parts":[{"function_response":{"id":"a","response":"ok"}}]}]}
		gcp.vertex.agent.llm_response {"content":{"role":"model","parts":[{"function_call":{"id":"b","name":"pay","args":{"n":1}}}]}}`)),
}

func TestConventions(t *testing.T) {
	want := []wire.Message{
		{Role: wire.User, Text: "hi"},
		{Role: wire.Assistant, Calls: []event.ToolCall{{ID: "a", Name: "look", Arguments: "{}"}}},
		{Role: wire.User, Results: []wire.ToolResult{{ID: "a", Content: "ok"}}},
		{Calls: []event.ToolCall{{ID: "b", Name: "pay", Arguments: `{"n":1}`}}},
	}
	for name, content := range conventions {
		t.Run(name, func(t *testing.T) {
			exchanges := classify.Redescribe(load(t, content).Events, tape.Rules{})
			x := exchanges[0]
			got := append(x.Model.Messages, wire.Message{Text: x.Reply.Answer.Text, Calls: x.Reply.Answer.Calls})
			if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(wire.Message{})); diff != "" || len(exchanges) != 1 {
				t.Errorf("%d calls\n%s", len(exchanges), diff)
			}
		})
	}
}

func TestTracesWithoutContent(t *testing.T) {
	const chat, failed = "gen_ai.operation.name chat\n", `"status":{"code":2},`
	first := export(spanAt(1, "t", failed, chat+"error.type RateLimitError"), spanAt(2, "t", "", chat))
	imported := load(t, "["+first+","+first+","+export(
		spanAt(3, "t", "", "gen_ai.operation.name execute_tool\ngen_ai.tool.name pay"),
		spanAt(4, "u", failed, chat+"exception.message cannot connect to port 443"),
		spanAt(5, "u", "", "gen_ai.operation.name embeddings\ngen_ai.request.model e"),
	)+"]")
	var got []string
	for _, x := range event.Exchanges(imported.Events) {
		line := fmt.Sprint(x.Task, " ", x.Reply.Status)
		if x.Reply.Answer != nil {
			line += " " + x.Reply.Answer.Calls[0].Name
		}
		got = append(got, line)
	}
	if diff := cmp.Diff([]string{"t 429", "t 200 pay", "t 200", "u 0"}, got); diff != "" {
		t.Error(diff)
	}
	if lacks := strings.Join(imported.Header.Lacks, ";"); !strings.Contains(lacks, "prompts") {
		t.Errorf("it lacks %q", lacks)
	}
}
