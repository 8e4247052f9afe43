package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A dialect writes histories for one wire. In a script, | parts the messages, and each begins with its role:
// u, m or s. Then come its blocks: hi, +ID for a call, =ID for a result, and the other keys of blocks.
type dialect struct {
	url, body, message string // with %s for the model; its extra members and messages; a role and blocks
	roles, blocks      map[string]string
}

var (
	claude = dialect{"/v1/messages?%s", `{%s"messages":[%s],"model":"MODEL"}`, `{"role":%q,"content":[%s]}`,
		map[string]string{"u": "user", "m": "assistant", "s": "system"},
		map[string]string{
			"hi": `{"type":"text","text":"hi"}`, "blank": `{"type":"text","text":""}`, "space": `{"type":"text","text":"\n"}`,
			"+": `{"type":"tool_use","id":"ID","name":"f","input":{}}`, "=": `{"type":"tool_result","tool_use_id":"ID"}`,
			"think":    `{"type":"thinking","thinking":"hm","signature":"ab+/"}`,
			"hidden":   `{"type":"redacted_thinking","data":"cdef"}`,
			"unsigned": `{"type":"thinking","thinking":"hm","signature":""}`,
			"forged":   `{"type":"thinking","thinking":"hm","signature":"ab"}`,
			"edited":   `{"type":"thinking","thinking":"h","signature":"ab+/"}`,
			"masked":   `{"type":"thinking","thinking":"` + event.PlaceholderPrefix + `1","signature":"ab+/"}`,
			"hosted":   `{"type":"server_tool_use","id":"s","name":"web_search","input":{}}`,
		}}
	converse = dialect{"/model/%s/converse", `{%s"messages":[%s]}`, claude.message, claude.roles,
		map[string]string{
			"hi": `{"text":"hi"}`, "blank": `{"text":""}`, "cache": `{"cachePoint":{"type":"default"}}`,
			"+": `{"toolUse":{"toolUseId":"ID","name":"f","input":{}}}`, "=": `{"toolResult":{"toolUseId":"ID"}}`,
			"think":  `{"reasoningContent":{"reasoningText":{"text":"hm","signature":"ab+/"}}}`,
			"hidden": `{"reasoningContent":{"redactedContent":"cdef"}}`,
			"plain":  `{"reasoningContent":{"reasoningText":{"text":"hm"}}}`,
		}}
	contents = dialect{"/models/%s:generateContent", `{%s"contents":[%s]}`, `{"role":%q,"parts":[%s]}`,
		map[string]string{"u": "user", "m": "model"},
		map[string]string{
			"hi": `{"text":"hi"}`, "blank": `{"text":""}`,
			"+": `{"functionCall":{"name":"ID"}}`, "=": `{"functionResponse":{"name":"ID","response":{}}}`,
			"signed":  `{"functionCall":{"name":"a"},"thoughtSignature":"ab+/"}`,
			"urlsafe": `{"function_call":{"name":"a"},"thought_signature":"ab-_"}`,
			"forged":  `{"functionCall":{"name":"a"},"thoughtSignature":"ab"}`,
			"dummy":   `{"functionCall":{"name":"a"},"thoughtSignature":"skip_thought_signature_validator"}`,
			"dummy64": `{"functionCall":{"name":"a"},"thoughtSignature":"c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="}`,
		}}
	steps = dialect{"/interactions?%s", `{%s"input":[%s],"model":"MODEL"}`, `%.0s%s`, nil,
		map[string]string{
			"hi":    `{"type":"user_input","content":[{"type":"text","text":"hi"}]}`,
			"+":     `{"type":"function_call","id":"ID","name":"f","arguments":{}}`,
			"=":     `{"type":"function_result","call_id":"ID","result":"ok"}`,
			"think": `{"type":"thought","signature":"ab+/"}`, "forged": `{"type":"thought","signature":"ab"}`,
		}}
)

func (s dialect) request(t *testing.T, model, extra, script string) *wire.Request {
	var messages []string
	for message := range strings.SplitSeq(script, "|") {
		words := strings.Fields(message)
		var blocks []string
		for _, word := range words[1:] {
			block, known := s.blocks[word]
			if !known {
				block = strings.ReplaceAll(s.blocks[word[:1]], "ID", word[1:])
			}
			blocks = append(blocks, block)
		}
		messages = append(messages, fmt.Sprintf(s.message, s.roles[words[0]], strings.Join(blocks, ",")))
	}
	body := fmt.Sprintf(s.body, extra, strings.Join(messages, ","))
	return recognize(t, fmt.Sprintf(s.url, model), strings.Replace(body, "MODEL", model, 1))
}

func TestProvidersRules(t *testing.T) {
	const (
		older, newer = "claude-sonnet-4-20250514", "claude-opus-4-6"
		budget       = `"thinking":{"type":"enabled"},`
		tools        = `"toolConfig":{"tools":[]},`
		onBedrock    = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
		nova         = "amazon.nova-pro-v1:0"
		three        = "gemini-3-pro-preview"
	)
	var signatures wire.Signatures
	signatures.Learn(&wire.Request{}, &event.Answer{Reasoning: []event.Thought{
		{Text: "hm", Signature: "ab+/"}, {Signature: "cdef", Redacted: true},
	}})
	for _, c := range []struct {
		dialect
		model, extra, script string
		want                 event.Code
	}{
		{claude, older, "", "u hi | m hi +a +b | u =b =a hi", ""},
		{claude, older, "", "u hi | m +a | m +b hi | u =a | u =b | u hi", ""},
		{claude, older, "", "u hi | m +a | u hi =a", event.CodeResultMisplaced},
		{claude, older, "", "u hi | m +a +b | u =a hi =b", event.CodeResultMisplaced},
		{claude, older, "", "u hi | m +a | u hi | u =a", event.CodeResultMisplaced},
		{claude, older, "", "u hi | m +a | s hi | u =a", event.CodeResultMisplaced},
		{claude, older, "", "u hi | m +a +b | u =a | m +c | u =b =c", event.CodeResultMisplaced},
		{claude, older, "", "u hi | m +a | u hi", event.CodeResultMissing},
		{claude, older, "", "u hi | m +a | u =a | m +b | u =a =b", event.CodeResultRepeated},
		{claude, older, "", "u =a", event.CodeResultUnasked},
		{claude, older, "", "u hi | m +a | u =a | m +a | u =a", event.CodeCallRepeated},
		{claude, older, "", "u hi | m | u hi", event.CodeMessageEmpty},
		{claude, older, "", "u hi | m space | u hi", event.CodeMessageEmpty},
		{claude, older, "", "u hi | m blank +a | u =a", event.CodeMessageEmpty},
		{claude, older, "", "u hi | m space +a | u =a", ""},
		{claude, newer, "", "u hi | m", ""},
		{claude, older, "", "m hi | u hi | m hi", ""},
		{claude, "claude-3-7-sonnet-latest", "", "u hi | m hi", ""},
		{claude, newer, "", "u hi | m hi", event.CodeMessageMisplaced},
		{claude, "claude-sonnet-5", "", "u hi | m hi", event.CodeMessageMisplaced},
		{claude, newer, "", "u hi | m hi hosted", ""},
		{claude, older, budget, "u hi | m think hidden +a | u =a | m +b | u =b", ""},
		{claude, older, budget, "u hi | m +a | u =a", event.CodeReasoningLost},
		{claude, older, budget, "u hi | m hi think hidden +a | u =a", event.CodeReasoningLost},
		{claude, older, budget, "u hi | m +a | u =a | m hi | u hi", ""},
		{claude, newer, `"thinking":{"type":"adaptive"},`, "u hi | m +a | u =a", ""},
		{claude, newer, "", "u hi | m unsigned hi | u hi", event.CodeReasoningChanged},
		{claude, newer, "", "u hi | m forged hi | u hi | m hi | u hi", event.CodeReasoningChanged},
		{claude, newer, "", "u hi | m edited hidden +a | u =a", event.CodeReasoningChanged},
		{claude, newer, "", "u hi | m think +a | u =a", event.CodeReasoningChanged},
		{claude, newer, "", "u hi | m hidden think +a | u =a", event.CodeReasoningChanged},
		{claude, newer, "", "u hi | m masked hidden +a | u =a", ""},
		{claude, newer, "", "u hi | m think hi | u hi | m hi | u hi", ""},

		{converse, onBedrock, tools, "u hi | m think hidden +a +b | u =a cache =b", ""},
		{converse, onBedrock, tools, "u hi | m +a | u hi =a", event.CodeResultMisplaced},
		{converse, nova, tools, "u hi | m plain +a | u hi =a", ""},
		{converse, nova, "", "u hi | m blank | u hi", event.CodeMessageEmpty},
		{converse, nova, "", "u hi | m +a | u =a", event.CodeToolsUndeclared},
		{converse, nova, "", "m hi | u hi", event.CodeMessageMisplaced},
		{converse, onBedrock, "", "m hi | u hi", ""},
		{converse, onBedrock, tools + `"additionalModelRequestFields":{` + budget + `"k":1},`, "u hi | m +a | u =a", event.CodeReasoningLost},

		{contents, three, "", "u hi | m hi | m signed +b | m blank | u =a =b", ""},
		{contents, three, "", "u hi | m signed | m +b | u =a =b", ""},
		{contents, three, "", "u hi | m +a | u =a", event.CodeReasoningLost},
		{contents, three, "", "u hi | m signed | u =a | m +b | u =b", event.CodeReasoningLost},
		{contents, three, "", "u hi | m +a | u =a | m hi | u hi", ""},
		{contents, "gemini-2.5-flash", "", "u hi | m +a | u =a", ""},
		{contents, "gemini-3-pro-image-preview", "", "u hi | m +a | u =a", ""},
		{contents, three, "", "u hi | m forged | u =a", event.CodeReasoningChanged},
		{contents, three, "", "u hi | m urlsafe | u =a | m dummy | u =a | m dummy64 | u =a", ""},
		{contents, three, "", "u hi | m | u hi", event.CodeMessageEmpty},
		{contents, "m", "", "u hi | m +a | u hi | u =a", event.CodeResultMisplaced},
		{contents, "m", "", "u hi | m +a +b | u =a | u =b", event.CodeResultMisplaced},
		{contents, "m", "", "u hi | m +a | u hi =a", ""},
		{contents, "m", "", "u hi | m +a | u =a =a", event.CodeResultRepeated},
		{contents, "m", "", "m +a | u =a", event.CodeMessageMisplaced},
		{contents, "m", `"cachedContent":"c",`, "m +a | u =a", ""},
		{contents, "gemini-3.6-flash", "", "u hi | m hi", event.CodeMessageMisplaced},
		{contents, "gemini-3.5-flash", "", "u hi | m hi", ""},

		{steps, three, "", "- hi think +a +b =a =b", ""},
		{steps, three, "", "- hi forged +a =a", event.CodeReasoningChanged},
		{steps, three, "", "- hi think +a hi", event.CodeResultMissing},
	} {
		t.Run(c.model+" "+c.script, func(t *testing.T) {
			request := c.request(t, c.model, c.extra, c.script)
			var got event.Code
			for _, flaw := range append(request.History().Flaws(), signatures.Check(request)...) {
				got += flaw.Code
				response, refused := request.Refuse(flaw)
				body := gjson.ParseBytes(bodyOf(response))
				if !refused || response.Status != 400 || body.Get("error.message").Str+body.Get("message").Str == "" {
					t.Errorf("%s gets %d %s", flaw.Code, response.Status, body)
				}
			}
			equal(t, c.want, got)
		})
	}
}

func TestNoOtherStopReasonReadsAsANormalStop(t *testing.T) {
	bodies := map[string]string{
		"anthropic": `{"type":"message","content":[],"stop_reason":%q}`,
		"gemini":    `{"candidates":[{"finishReason":%q}]}`,
		"bedrock":   `{"output":{"message":{"content":[]}},"stopReason":%q}`,
	}
	for reason, want := range map[string]event.Finish{
		"end_turn": event.FinishStop, "stop_sequence": event.FinishStop, "STOP": event.FinishStop,
		"pause_turn": event.FinishPaused, "CONTINUATION": event.FinishPaused, "refusal": event.FinishFiltered,
		"schema_enforcement_failed": event.FinishError, "MALFORMED_RESPONSE": event.FinishError,
		"MALFORMED_FUNCTION_CALL": event.FinishError, "TOO_MANY_TOOL_CALLS": event.FinishError,
		"OTHER": event.FinishOther, "not_yet_invented": event.FinishOther,
	} {
		for name, body := range bodies {
			codec, _ := wire.Lookup(name)
			answer, _ := codec.DecodeAnswer(fmt.Appendf(nil, body, reason))
			equal(t, want, answer.Finish)
		}
	}
}

func TestAStoredInteractionIsContinued(t *testing.T) {
	var threads wire.Threads
	first := recognize(t, "/v1beta/interactions", `{"model":"m","input":[{"type":"text","text":"G"},{"type":"text","text":"o."}]}`)
	threads.Remember(first, &event.Answer{ID: "v1_a", Finish: event.FinishStop, Calls: []event.ToolCall{callA}})
	next := recognize(t, "/v1beta/interactions",
		`{"model":"m","previous_interaction_id":"v1_a","input":{"type":"function_result","call_id":"a","result":{"ok":1}}}`)
	equal(t, true, threads.Resolve(next))
	equal(t, []wire.Message{
		{Role: wire.User, Text: "Go."}, {Role: wire.Assistant, Calls: []event.ToolCall{callA}},
		{Role: wire.User, Results: []wire.ToolResult{{ID: "a", Content: `{"ok":1}`}}},
	}, next.Messages)
}
