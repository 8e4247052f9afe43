package wire_test

import (
	"encoding/base64"
	"encoding/binary"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

func awsFrame(messageType, eventType, payload string) string {
	var headers []byte
	for _, header := range [][2]string{{":event-type", eventType}, {":message-type", messageType}} {
		headers = append(append(headers, byte(len(header[0]))), header[0]+"\x07"...)
		headers = append(binary.BigEndian.AppendUint16(headers, uint16(len(header[1]))), header[1]...)
	}
	prelude := binary.BigEndian.AppendUint32(nil, uint32(16+len(headers)+len(payload)))
	return string(binary.BigEndian.AppendUint32(prelude, uint32(len(headers)))) + "crc1" + string(headers) + payload + "crc2"
}

func awsChunk(payload string) string {
	return awsFrame("event", "chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(payload))+`"}`)
}

func chatDelta(delta string) string { return `{"choices":[{"delta":` + delta + `}]}` }

func says(finish event.Finish, text string, calls ...event.ToolCall) *event.Answer {
	return &event.Answer{Finish: finish, Text: text, Calls: calls}
}

var (
	callA = event.ToolCall{ID: "a", Name: "f", Arguments: `{"n":1}`}
	callB = event.ToolCall{ID: "b", Name: "f", Arguments: `{}`}
)

var replies = []struct {
	wire, name, body string
	want             *event.Answer
}{
	{"openai-chat", "done without a reason", sse(chatDelta(`{"content":"hi"}`), "[DONE]"), says(event.FinishStop, "hi")},
	{"openai-chat", "no end", ": comment\n\n" + sse(chatDelta(`{"content":"hi"}`)), says(event.Unfinished, "hi")},
	{"openai-chat", "error, then done", sse(chatDelta(`{"content":"hi"}`), `{"error":{"message":"x"}}`, "[DONE]"), says(event.FinishError, "hi")},
	{"openai-chat", "error as a 200", `{"error":{"message":"x"}}`, says(event.FinishError, "")},
	{"openai-chat", "null error", `{"error":null,"choices":[{"message":{"refusal":"no"}}]}`, says(event.FinishStop, "no")},
	{"openai-chat", "second choice", `{"choices":[{"index":1,"message":{"content":"b"}},{"index":0,"message":{"content":"a"}}]}`, says(event.FinishStop, "a")},
	{"openai-chat", "id and name repeated", sse(
		chatDelta(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"n\""}}]}`),
		chatDelta(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":":1}"}}]}`), "[DONE]"), says(event.FinishStop, "", callA)},
	{"openai-chat", "one index for all calls", sse(
		chatDelta(`{"tool_calls":[{"id":"a","function":{"name":"f","arguments":{"n":1}}},{"id":"b","function":{"name":"f","arguments":"{}"}}]}`), "[DONE]"),
		says(event.FinishStop, "", callA, callB)},
	{"openai-chat", "interleaved calls", sse(
		chatDelta(`{"tool_calls":[{"index":1,"id":"a","function":{"name":"f"}},{"index":2,"id":"b","function":{"name":"f","arguments":"{}"}}]}`),
		chatDelta(`{"tool_calls":[{"index":1,"function":{"arguments":"{\"n\":1}"}}]}`), "[DONE]"), says(event.FinishStop, "", callA, callB)},
	{"openai-chat", "cut JSON", `{"choices":[{"message":{"content":"hi"}`, nil},
	{"openai-chat", "a page", `<html>Bad gateway</html>`, nil},
	{"openai-responses", "final state without output", sse(
		`{"type":"response.output_item.done","output_index":0,"item":{"type":"function_call","call_id":"b","name":"f","arguments":"{}"}}`,
		`{"type":"response.completed","response":{"output":[]}}`), says(event.FinishStop, "", callB)},
	{"openai-responses", "failed", `{"status":"failed","error":{"code":"server_error"},"output":[]}`, says(event.FinishError, "")},
	{"openai-responses", "background job", `{"id":"resp_1","status":"queued","output":[]}`, nil},
	{"anthropic", "call without deltas", sse(`{"type":"ping"}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"server_tool_use","id":"s","name":"web_search","input":{}}}`,
		`{"type":"content_block_delta","index":0,"delta":{"partial_json":"{\"q\":1}"}}`, `{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"b","name":"f","input":{}}}`,
		`{"type":"content_block_stop","index":1}`, `{"type":"message_stop"}`), &event.Answer{
		Finish: event.FinishStop, Calls: []event.ToolCall{callB},
		Hosted: []event.Hosted{{Item: `{"type":"server_tool_use","id":"s","name":"web_search","input":{"q":1}}`}},
	}},
	{"anthropic", "cached input", `{"type":"message","content":[],"stop_reason":"pause_turn","usage":{"input_tokens":1,"cache_read_input_tokens":9,"output_tokens":2}}`,
		&event.Answer{Finish: event.FinishPaused, Input: 10, Output: 2}},
	{"anthropic", "only a ping", sse(`{"type":"ping"}`), nil},
	{"gemini", "integer enum", `[{"candidates":[{"content":{"parts":[{"text":"hi"}]},"finish_reason":2}]}]`, says(event.FinishLength, "hi")},
	{"gemini", "open array", `[{"candidates":[{"content":{"parts":[{"text":"hi"}]},"finishReason":0}]},{"candi`, says(event.Unfinished, "hi")},
	{"gemini", "blocked prompt", `{"promptFeedback":{"blockReason":"SAFETY"}}`, says(event.FinishFiltered, "")},
	{"gemini", "malformed call", `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`, says(event.FinishError, "")},
	{"gemini", "bare error after events", sse(`{"candidates":[{"content":{"parts":[{"text":"hi"}]}}]}`) + "{\n  \"error\": {\"code\": 503}\n}\n", says(event.FinishError, "hi")},
	{"bedrock", "converse", `{"output":{"message":{"content":[{"text":"hi"},{"toolUse":{"toolUseId":"b","name":"f","input":{}}}]}},"stopReason":"tool_use"}`, says(event.FinishStop, "hi", callB)},
	{"bedrock", "converse stream",
		awsFrame("event", "contentBlockStart", `{"contentBlockIndex":1,"start":{"toolUse":{"toolUseId":"a","name":"f"}}}`) +
			awsFrame("event", "contentBlockDelta", `{"contentBlockIndex":1,"delta":{"toolUse":{"input":"{\"n\":1}"}}}`) +
			awsFrame("event", "messageStop", `{"stopReason":"max_tokens"}`), says(event.FinishLength, "", callA)},
	{"bedrock", "exception", awsChunk(`{"type":"content_block_delta","delta":{"text":"hi"}}`) + awsFrame("exception", "", `{}`), says(event.FinishError, "hi")},
	{"bedrock", "cut frame", awsChunk(`{"contentBlockDelta":{"delta":{"text":"hi"}}}`) + awsChunk(`{"type":"message_stop"}`)[:40], says(event.Unfinished, "hi")},
}

func TestDecodeAnswer(t *testing.T) {
	for _, c := range replies {
		t.Run(c.wire+"/"+c.name, func(t *testing.T) {
			codec, _ := wire.Lookup(c.wire)
			got, ok := codec.DecodeAnswer([]byte(c.body))
			equal(t, c.want != nil, ok)
			equal(t, c.want, got)
		})
	}
}
