package wire

import (
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// A draft gathers an answer from the pieces of a reply.
type draft struct {
	event.Answer
	seen      bool // some part of an answer has come
	text      []byte
	arguments [][]byte
	positions map[int64]int // of the calls, by the index that the stream uses
	thoughts  map[int64]int // likewise, of the reasoning
}

func (d *draft) say(text string) { d.text = append(d.text, text...) }

// begin starts the tool call that the stream will refer to by an index.
func (d *draft) begin(index int64, call event.ToolCall) {
	if d.positions == nil {
		d.positions = map[int64]int{}
	}
	d.positions[index] = len(d.Calls)
	d.Calls = append(d.Calls, call)
	d.arguments = append(d.arguments, nil)
}

// argue continues a call's arguments. Pieces replace what the call began with.
func (d *draft) argue(index int64, piece string) {
	if at, ok := d.positions[index]; ok {
		d.arguments[at] = append(d.arguments[at], piece...)
	}
}

// think adds to the thought that the stream refers to by an index. A negative index starts a new one.
func (d *draft) think(index int64, piece event.Thought) {
	d.seen = true
	if at, ok := d.thoughts[index]; ok && index >= 0 {
		thought := &d.Reasoning[at]
		thought.Text += piece.Text
		thought.Signature += piece.Signature
		return
	}
	if d.thoughts == nil {
		d.thoughts = map[int64]int{}
	}
	d.thoughts[index] = len(d.Reasoning)
	d.Reasoning = append(d.Reasoning, piece)
}

// end notes why the model stopped. Nothing that follows an error undoes it.
func (d *draft) end(finish event.Finish) {
	d.seen = true
	if d.Finish != event.FinishError {
		d.Finish = finish
	}
}

// close notes the end of a stream that may not have said why it ends.
func (d *draft) close() {
	if d.seen && d.Finish == event.Unfinished {
		d.Finish = event.FinishStop
	}
}

// count notes token counts, of which a stream may give each at another time.
func (d *draft) count(input, output int64) {
	d.Input = max(d.Input, int(input))
	d.Output = max(d.Output, int(output))
}

func (d *draft) answer() (*event.Answer, bool) {
	if !d.seen {
		return nil, false
	}
	answer := d.Answer
	answer.Text = string(d.text)
	for i, arguments := range d.arguments {
		if len(arguments) > 0 {
			answer.Calls[i].Arguments = string(arguments)
		}
	}
	return &answer, true
}

// finishOf reads why a model stopped, on a wire whose gateways have words of their own for a normal stop.
func finishOf(reason string) event.Finish { return finishAmong(reason, event.FinishStop) }

// finishAmong reads any provider's word for why a model stopped.
func finishAmong(reason string, unknown event.Finish) event.Finish {
	switch strings.ToLower(reason) {
	case "stop", "end_turn", "stop_sequence", "tool_use", "tool_calls":
		return event.FinishStop
	case "length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded":
		return event.FinishLength
	case "pause_turn", "compaction", "server_timeout", "continuation":
		return event.FinishPaused
	case "content_filter", "content_filtered", "refusal", "guardrail_intervened", "safety", "recitation",
		"language", "blocklist", "prohibited_content", "spii", "image_safety", "image_prohibited_content",
		"image_recitation", "model_armor", "escalation", "pup_limited_disabled":
		return event.FinishFiltered
	case "error", "malformed_function_call", "unexpected_tool_call", "malformed_model_output", "malformed_tool_use",
		"malformed_response", "missing_thought_signature", "too_many_tool_calls", "schema_enforcement_failed":
		return event.FinishError
	}
	return unknown
}

// take adds text and calls that arrive whole.
func (d *draft) take(message Message) {
	d.seen = true
	d.say(message.Text)
	for _, call := range message.Calls {
		d.begin(-1, call)
	}
}
