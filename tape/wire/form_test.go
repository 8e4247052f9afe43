package wire_test

import (
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// asking is a request on a wire, with more members.
func asking(t *testing.T, wireName, members string) *wire.Request {
	t.Helper()
	switch wireName {
	case "chat":
		return recognize(t, "/chat/completions", `{"model":"m","messages":[],`+members+`}`)
	case "responses":
		return recognize(t, "/responses", `{"model":"m","input":"Go.",`+members+`}`)
	case "anthropic":
		return recognize(t, "/v1/messages", `{"model":"m","max_tokens":9,"messages":[],`+members+`}`)
	case "interactions":
		return recognize(t, "/v1beta/interactions", `{"model":"m","input":"Go.",`+members+`}`)
	case "gemini":
		return recognize(t, "/models/m:generateContent", `{"contents":[],`+members+`}`)
	}
	return recognize(t, "/model/m/converse", `{"messages":[],`+members+`}`)
}

func TestEachWiresForm(t *testing.T) {
	const s = `{"type":"object"}`
	var (
		schema   = wire.Form{JSON: true, Schema: s}
		none     = wire.Form{Choice: wire.NoTool}
		required = wire.Form{Choice: wire.ToolRequired}
		named    = wire.Form{Choice: wire.ToolRequired, Allowed: []string{"a"}}
	)
	for _, tc := range []struct {
		wire, members string
		want          wire.Form
	}{
		{"chat", `"response_format":{"type":"text"},"tool_choice":"auto","parallel_tool_calls":true`, wire.Form{}},
		{"chat", `"response_format":{"type":"json_object"}`, wire.Form{JSON: true}},
		{"chat", `"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":` + s + `}}`, schema},
		{"chat", `"tool_choice":"none"`, none},
		{"chat", `"tool_choice":{"type":"function","function":{"name":"a"}}`, named},
		{"chat", `"function_call":{"name":"a"}`, named},
		{"chat", `"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"required",` +
			`"tools":[{"type":"function","function":{"name":"a"}}]}}`, named},
		{"chat", `"parallel_tool_calls":false`, wire.Form{Serial: true}},
		{"responses", `"text":{"format":{"type":"text"},"verbosity":"low"}`, wire.Form{}},
		{"responses", `"text":{"format":{"type":"json_schema","name":"n","schema":` + s + `}}`, schema},
		{"responses", `"tool_choice":"required"`, required},
		{"responses", `"tool_choice":{"type":"function","name":"a"}`, named},
		{"responses", `"tool_choice":{"type":"shell"}`, required},
		{"responses", `"tool_choice":{"type":"allowed_tools","mode":"auto","tools":[{"type":"function","name":"a"}]}`,
			wire.Form{Allowed: []string{"a"}}},
		{"anthropic", `"output_config":{"effort":"low"},"tool_choice":{"type":"auto"}`, wire.Form{}},
		{"anthropic", `"output_config":{"format":{"type":"json_schema","schema":` + s + `}}`, schema},
		{"anthropic", `"output_format":{"type":"json_schema","schema":` + s + `}`, schema},
		{"anthropic", `"tool_choice":{"type":"tool","name":"a"}`, named},
		{"anthropic", `"tool_choice":{"type":"any","disable_parallel_tool_use":true}`,
			wire.Form{Choice: wire.ToolRequired, Serial: true}},
		{"gemini", `"generationConfig":{"responseMimeType":"application/json","responseSchema":` + s + `}`, schema},
		{"gemini", `"generation_config":{"response_json_schema":` + s + `,"response_mime_type":"application/json"}`, schema},
		{"gemini", `"generationConfig":{"responseFormat":[{"text":{"mimeType":"APPLICATION_JSON","schema":` + s + `}}]}`, schema},
		{"gemini", `"toolConfig":{"functionCallingConfig":{"mode":"NONE"}}`, none},
		{"gemini", `"toolConfig":{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":["a"]}}`,
			wire.Form{Choice: wire.ToolRequired, Allowed: []string{"a"}, Strict: true}},
		{"interactions", `"response_format":{"type":"text","mime_type":"application/json","schema":` + s + `}`, schema},
		{"interactions", `"response_format":{"properties":{}}`, wire.Form{JSON: true, Schema: `{"properties":{}}`}},
		{"interactions", `"generation_config":{"tool_choice":{"allowed_tools":{"mode":"any","tools":["a"]}}}`,
			wire.Form{Choice: wire.ToolRequired, Allowed: []string{"a"}, Strict: true}},
		{"bedrock", `"outputConfig":{"textFormat":{"type":"json_schema","structure":{"jsonSchema":` +
			`{"schema":"{\"type\":\"object\"}"}}}}`, schema},
		{"bedrock", `"toolConfig":{"toolChoice":{"auto":{}}}`, wire.Form{}},
		{"bedrock", `"toolConfig":{"toolChoice":{"any":{}}}`, required},
		{"bedrock", `"toolConfig":{"toolChoice":{"tool":{"name":"a"}}}`, named},
	} {
		t.Run(tc.wire+" "+tc.members, func(t *testing.T) { equal(t, tc.want, asking(t, tc.wire, tc.members).Form) })
	}
}

func TestWhichToolsAreStrict(t *testing.T) {
	strict := []event.Slip{event.SlipArguments, event.SlipTool}
	argumentsOnly := strict[:1]
	for _, tc := range []struct {
		wire, members string
		want          []event.Slip
	}{
		{"chat", `"tools":[{"type":"function","function":{"name":"a","parameters":{}}}]`, nil},
		{"chat", `"tools":[{"type":"function","function":{"name":"a","strict":true}}]`, argumentsOnly},
		{"responses", `"tools":[{"type":"function","name":"a","parameters":{}}]`, argumentsOnly},
		{"responses", `"tools":[{"type":"function","name":"a","parameters":{},"strict":false}]`, nil},
		{"anthropic", `"tools":[{"name":"a","input_schema":{}},{"name":"b","strict":true}]`, nil},
		{"anthropic", `"tools":[{"name":"a","input_schema":{},"strict":true}]`, strict},
		{"gemini", `"toolConfig":{"functionCallingConfig":{"mode":"VALIDATED"}}`, strict},
		{"bedrock", `"toolConfig":{"tools":[{"toolSpec":{"name":"a","strict":true}}]}`, strict},
	} {
		t.Run(tc.wire+" "+tc.members, func(t *testing.T) { equal(t, tc.want, asking(t, tc.wire, tc.members).Forbids("a")) })
	}
}

func TestGivingUpInTheFormOfTheGoodAnswer(t *testing.T) {
	const (
		tools = `"tools":[{"name":"final_result_Refund","input_schema":{}},{"name":"transfer_to_b","input_schema":{}},` +
			`{"name":"final_report_error","input_schema":{}}`
		failureTool = `,{"name":"final_result_Failure","input_schema":{"properties":{"reason":{"type":"string"}},` +
			`"required":["reason"]}}]`
	)
	text := func(content string) wire.Conclusion { return wire.Conclusion{Content: content} }
	refund := wire.Conclusion{Tool: "final_result_Refund", Content: `{"amount":5}`}
	for name, tc := range map[string]struct {
		members    string
		good, want wire.Conclusion
		says       bool
	}{
		"prose":           {tools + `]`, text(`Done: {"ok":true}`), text("why"), true},
		"prompted JSON":   {tools + `]`, text("```json\n{\"ok\":true}\n```"), text("```json\n{\"ok\":false}\n```"), true},
		"only facts":      {tools + `]`, refund, refund, false},
		"a tool for that": {tools + failureTool, refund, wire.Conclusion{Tool: "final_result_Failure", Content: `{"reason":"why"}`}, true},
		"no tool allowed": {tools + `],"tool_choice":{"type":"none"}`, refund, text("why"), true},
		"a handoff":       {tools + `]`, wire.Conclusion{Tool: "transfer_to_b", Content: "{}"}, text("why"), true},
	} {
		if got, says := asking(t, "anthropic", tc.members).GiveUp(tc.good, "why", ""); got != tc.want || says != tc.says {
			t.Errorf("%s: got %q (%v), want %q (%v)", name, got, says, tc.want, tc.says)
		}
	}
}
