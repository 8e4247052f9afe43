package wire_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// decoded is the exported part of a request.
type decoded struct {
	Wire, Model, System string
	Stream              bool
	Messages            []wire.Message
	Tools               []wire.Tool
}

func exported(r *wire.Request) decoded {
	return decoded{r.Codec.Name(), r.Model, r.System, r.Stream, r.Messages, r.Tools}
}

const anthropicBody = `"system":[{"type":"text","text":"Be brief."}],
	"tools":[{"name":"refund","description":"Refunds.","input_schema":{"type":"object"}}],"messages":[
	{"role":"user","content":"Refund."},
	{"role":"assistant","content":[{"type":"thinking","thinking":"Hm."},{"type":"text","text":"On it."},
		{"type":"server_tool_use","id":"s","name":"web_search","input":{}},{"type":"web_search_tool_result","tool_use_id":"s","content":[]},
		{"type":"tool_use","id":"a","name":"refund","input":{"n":1}},{"type":"tool_use","id":"b","name":"refund","input":{}}]},
	{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"{\"ok\":1}"},
		{"type":"tool_result","tool_use_id":"b","content":[{"type":"text","text":"{}"}]}]}]}`

// conversations are all the same conversation.
var conversations = []struct{ wire, url, body string }{
	{"openai-chat", "https://x.test/openai/deployments/m/chat/completions?api-version=1", `{"stream":true,
		"tools":[{"type":"function","function":{"name":"refund","description":"Refunds.","parameters":{"type":"object"}}}],"messages":[
		{"role":"developer","content":"Be brief."},{"role":"user","content":[{"type":"text","text":"Refund."},{"type":"image_url"}]},
		{"role":"assistant","content":"On it.","function_call":null,"tool_calls":[{"id":"a","function":{"name":"refund","arguments":"{\"n\":1}"}},{"id":"b","function":{"name":"refund","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"{\"ok\":1}"},{"role":"tool","tool_call_id":"b","content":"{}"}]}`},
	{"openai-responses", "/v1/responses/", "\ufeff" + `{"model":"m","stream":true,"instructions":"Be brief.",
		"tools":[{"type":"web_search"},{"type":"function","name":"refund","description":"Refunds.","parameters":{"type":"object"}}],"input":[
		{"role":"user","content":[{"type":"input_text","text":"Refund."}]},{"type":"reasoning","id":"rs_1","summary":[]},
		{"type":"message","role":"assistant","content":[{"type":"output_text","text":"On it."}]},
		{"type":"function_call","call_id":"a","name":"refund","arguments":"{\"n\":1}"},{"type":"function_call","call_id":"b","name":"refund","arguments":"{}"},
		{"type":"function_call_output","call_id":"a","output":"{\"ok\":1}"},{"type":"function_call_output","call_id":"b","output":"{}"}]}`},
	{"anthropic", "/v1/messages?beta=true", `{"model":"m","stream":true,` + anthropicBody},
	{"anthropic", "/v1/projects/p/publishers/anthropic/models/m:streamRawPredict", `{"anthropic_version":"v","stream":true,` + anthropicBody},
	{"bedrock", "/model/m/invoke-with-response-stream", `{"anthropic_version":"v",` + anthropicBody},
	{"bedrock", "https://bedrock.<REGION>.test/model/m/converse-stream", `{"system":[{"text":"Be brief."}],
		"toolConfig":{"tools":[{"toolSpec":{"name":"refund","description":"Refunds.","inputSchema":{"json":{"type":"object"}}}}]},"messages":[
		{"role":"user","content":[{"text":"Refund."}]},
		{"role":"assistant","content":[{"text":"On it."},{"toolUse":{"toolUseId":"a","name":"refund","input":{"n":1}}},{"toolUse":{"toolUseId":"b","name":"refund","input":{}}}]},
		{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"json":{"ok":1}}]}},{"toolResult":{"toolUseId":"b","content":[{"text":"{}"}]}}]}]}`},
	{"gemini", "/v1beta/models/m%3AstreamGenerateContent?alt=sse", `{"system_instruction":{"parts":{"text":"Be brief."}},
		"tools":[{"function_declarations":[{"name":"refund","description":"Refunds.","parameters":{"type":"object"}}]}],"contents":[
		{"parts":[{"text":"Refund."}]},{"role":"model","parts":[{"text":"Hm.","thought":true},{"text":"On "}]},
		{"role":"model","parts":[{"text":"it."},{"functionCall":{"id":"a","name":"refund","args":{"n":1}}},{"function_call":{"id":"b","name":"refund"}}]},
		{"role":"user","parts":[{"functionResponse":{"id":"a","response":{"ok":1}}},{"function_response":{"id":"b","response":{}}}]}]}`},
}

func TestEveryWireDecodesToOneConversation(t *testing.T) {
	for _, c := range conversations {
		t.Run(c.wire, func(t *testing.T) {
			request := recognize(t, c.url, c.body)
			equal(t, decoded{c.wire, "m", "Be brief.", true, []wire.Message{
				{Role: wire.User, Text: "Refund."},
				{Role: wire.Assistant, Text: "On it.", Calls: []event.ToolCall{{ID: "a", Name: "refund", Arguments: `{"n":1}`}, {ID: "b", Name: "refund", Arguments: "{}"}}},
				{Role: wire.User, Results: []wire.ToolResult{{ID: "a", Content: `{"ok":1}`}, {ID: "b", Content: "{}"}}},
			}, []wire.Tool{{Name: "refund", Description: "Refunds.", Schema: `{"type":"object"}`}}}, exported(request))
			if codec, _ := wire.Lookup(c.wire); codec != request.Codec {
				t.Errorf("Lookup(%q) = %v", c.wire, codec)
			}
		})
	}
}

func TestWhatIsAModelCall(t *testing.T) {
	const chat = `{"model":"m","messages":[{"role":"user","content":"hi"}]`
	for _, c := range []struct{ url, body, want string }{
		{"/gateway/llm", chat + `}`, "openai-chat"},
		{"/v1/responses", `{"prompt":{"id":"pmpt_1"}}`, "openai-responses"},
		{"/v1/messages/count_tokens", chat + `}`, "read"},
		{"/v1/responses/input_tokens", `{"model":"m","input":"hi"}`, "read"},
		{"/v1/embeddings", `{"model":"m","input":"hi"}`, "read"},
		{"/v1/moderations", `{"input":"hi"}`, "read"},
		{"/v1beta/models/m:countTokens?key=k", `{"contents":[]}`, "read"},
		{"/publishers/anthropic/models/count-tokens:rawPredict", chat + `,"anthropic_version":"v"}`, "read"},
		{"/api/chat", chat + `}`, "read"},
		{"/transcripts", chat + `,"ticket":7}`, "tool"},
		{"/v1/messages", `{"to":"+1555","messages":["hi"]}`, "tool"},
		{"/v1/threads/t/messages", `{"role":"user","content":"hi"}`, "tool"},
		{"/surveys/1/responses", `{"input":"yes"}`, "tool"},
		{"/forum/moderations", `{"post":1,"action":"remove"}`, "tool"},
		{"/courses/1/completions", `{"student":1}`, "tool"},
		{"/v1/chat/completions", `[]`, "tool"},
		{"/v1/chat/completions", ``, "tool"},
	} {
		got := "tool"
		if request, ok := wire.Recognize(c.url, []byte(c.body)); ok {
			got = request.Codec.Name()
		} else if wire.IsProviderRead(c.url, []byte(c.body)) {
			got = "read"
		}
		if got != c.want {
			t.Errorf("%s %s is %s, want %s", c.url, c.body, got, c.want)
		}
	}
}

func TestChatRequestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String()
		request := &wire.Request{
			Codec: wire.OpenAIChat, Model: "m", Stream: rapid.Bool().Draw(t, "stream"), System: text.Draw(t, "system"),
			Tools:    []wire.Tool{{Name: "refund", Description: text.Draw(t, "description"), Schema: `{"type":"object"}`}},
			Messages: []wire.Message{{Role: wire.User, Text: text.Draw(t, "prompt")}},
		}
		for turn := range rapid.Uint64Range(0, 3).Draw(t, "turns") {
			answer, reply := withIDs(request, answers().Draw(t, "answer"), turn), wire.Message{Role: wire.User}
			for _, call := range answer.Calls {
				reply.Results = append(reply.Results, wire.ToolResult{ID: call.ID, Content: text.Draw(t, "result")})
			}
			request.Messages = append(request.Messages, wire.Message{Role: wire.Assistant, Text: answer.Text, Calls: answer.Calls}, reply)
		}
		equal(t, exported(request), exported(recognize(t, "/chat/completions", string(wire.OpenAIChat.EncodeRequest(request)))))
	})
}

func TestNewID(t *testing.T) {
	for _, f := range forms {
		request := recognize(t, f.url, f.body)
		answer, call := request.NewID(wire.AnswerID, 1), request.NewID(wire.CallID, 1)
		if answer == "" || answer != request.NewID(wire.AnswerID, 1) || answer == request.NewID(wire.AnswerID, 2) {
			t.Errorf("%s: answer ids must follow the seed, got %q", f.name, answer)
		}
		if idless := request.Codec.Name() == "gemini"; idless != (call == "") || !idless && call == request.NewID(wire.CallID, 2) {
			t.Errorf("%s: call id %q", f.name, call)
		}
	}
}
