package answers

import (
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func TestWhatAnAnswerClaims(t *testing.T) {
	const ok, failed, accepted = event.ClaimSucceeded, event.ClaimFailed, event.ClaimAccepted
	const step, hi = `{"type":"start-step"}`, `{"type":"text-delta","delta":"Hi"}`
	const chunk, run = `{"choices":[{"delta":{"content":"Hi"},"finish_reason":null}]}`, `{"type":"RUN_STARTED"}`
	for _, c := range []struct {
		name   string
		status int
		body   string
		state  event.ClaimState
		text   string
	}{
		{"JSON", 200, `{"reply":"Hi","error":null,"errors":[]}`, ok, ""},
		{"plain text", 200, "An error-free day.\n{\"error\":1}", ok, ""},
		{"no body", 204, "", ok, ""},
		{"no answer", 0, "", failed, ""},
		{"an error status", 503, `{"status":"done"}`, failed, ""},
		{"an error inside", 200, `{"error":{"message":"no"}}`, failed, ""},
		{"a denial", 200, `{"success":false}`, failed, ""},
		{"an order's own status", 200, `{"status":"delivered"}`, ok, ""},
		{"202", 202, `{"id":1}`, accepted, ""},
		{"a job under way", 200, `{"status":"IN_PROGRESS"}`, accepted, ""},
		{"a job that failed", 200, `{"status":{"state":"failed"}}`, failed, ""},
		{"UI stream", 200, sse(step, hi, hi, `{"type":"finish","finishReason":"stop"}`, "[DONE]"), ok, "HiHi"},
		{"UI stream, a tool failed", 200, sse(step, `{"type":"tool-output-error","errorText":"x"}`, "[DONE]"), ok, ""},
		{"UI stream, an error", 200, sse(step, `{"type":"error","errorText":"x"}`, "[DONE]"), failed, ""},
		{"UI stream, too long", 200, sse(step, `{"type":"finish","finishReason":"length"}`), failed, ""},
		{"UI stream, unfinished", 200, sse(step, hi), failed, "Hi"},
		{"data stream", 200, "f:{}\n0:\"H\"\n0:\"i\"\nd:{\"finishReason\":\"stop\"}\n", ok, "Hi"},
		{"data stream, an error", 200, "0:\"Hi\"\n3:\"x\"\n", failed, "Hi"},
		{"OpenAI", 200, sse(chunk, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`), ok, "Hi"},
		{"OpenAI, unfinished", 200, sse(chunk), failed, "Hi"},
		{"OpenAI, an error", 200, sse(chunk, `{"error":{"message":"x"}}`, "[DONE]"), failed, "Hi"},
		{"AG-UI", 200, sse(run, `{"type":"TEXT_MESSAGE_CONTENT","delta":"Hi"}`, `{"type":"RUN_FINISHED"}`), ok, "Hi"},
		{"AG-UI, an error", 200, sse(run, `{"type":"RUN_ERROR","message":"x"}`), failed, ""},
		{"NDJSON", 200, "{\"response\":\"Hi\",\"done\":false}\n{\"done\":true}\n", ok, "Hi"},
		{"NDJSON, an error", 200, "{\"token\":\"Hi\"}\n{\"error\":\"x\"}\n", failed, "Hi"},
		{"bare events", 200, sse("It is", " 42", "[DONE]"), ok, "It is 42"},
		{"an event named error", 200, "data: Hi\r\n\r\nevent: error\r\ndata: x\r\n\r\n", failed, "Hi"},
	} {
		got := Read(c.status, &event.Message{Text: c.body})
		if got.State != c.state || got.Text != c.text || (got.Problem != "") != (c.state == failed) {
			t.Errorf("%s: got %+v, want %s and %q", c.name, got, c.state, c.text)
		}
	}
	if got := Read(200, &event.Message{Text: "Hi", Cut: true}); got.State != failed {
		t.Errorf("a broken connection claims %s", got.State)
	}
}
