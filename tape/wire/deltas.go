package wire

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"
)

// A Span is a range of bytes in a body.
type Span struct{ Start, End int }

// Deltas finds the strings that a streamed answer sends in pieces: each text,
// reasoning or arguments. The spans of one lie inside JSON strings, still
// escaped, and form it when joined. Of an AWS event stream, pass the
// payloads as server-sent events.
func Deltas(body []byte) [][]Span {
	f := deltaFinder{body: body}
	// A torn last event is on the tape too, and may hold the end of a secret.
	for frame := range framesIf(body, func(string) bool { return true }) {
		f.frame(frame)
	}
	if f.spans == nil && len(body) > 0 && body[0] == '{' {
		offset := 0 // Ollama's own API streams one object a line
		for line := range strings.Lines(view(body)) {
			frame := parseAt(line, offset)
			for _, field := range []string{"message.content", "message.thinking", "response"} {
				if frame.Get("done").IsBool() {
					f.add(deltaKey{field: field}, frame.Get(field))
				}
			}
			offset += len(line)
		}
	}
	return f.spans
}

// A deltaKey tells apart the strings of one answer.
type deltaKey struct {
	field        string
	outer, inner int64
}

type deltaFinder struct {
	body      []byte
	spans     [][]Span
	positions map[deltaKey]int
}

func (f *deltaFinder) frame(frame gjson.Result) {
	for key, value := range members(frame) {
		switch key {
		case "choices":
			for choice := range elements(value) {
				index := choice.Get("index").Int()
				f.add(deltaKey{"text", index, 0}, choice.Get("text"))
				f.fields(choice.Get("delta"), index, 0, deltaDepth)
			}
		case "delta":
			if value.IsObject() { // Anthropic, Converse or Interactions
				f.fields(value, either(frame, "index", "contentBlockIndex").Int(), 0, deltaDepth)
				f.add(deltaKey{"summary", frame.Get("index").Int(), 0}, value.Get("content.text"))
				continue
			}
			part := either(frame, "content_index", "summary_index").Int()
			f.add(deltaKey{frame.Get("type").Str, frame.Get("output_index").Int(), part}, value)
		case "contentBlockDelta":
			f.fields(value.Get("delta"), value.Get("contentBlockIndex").Int(), 0, deltaDepth)
		case "candidates":
			for candidate := range elements(value) {
				for part := range elements(candidate.Get("content.parts")) {
					f.add(deltaKey{"text", candidate.Get("index").Int(), part.Get("thought").Int()}, part.Get("text"))
				}
			}
		}
	}
}

// deltaDepth is how many objects deep a piece lies: a delta, its tool call, its function.
const deltaDepth = 3

func (f *deltaFinder) fields(delta gjson.Result, outer, inner int64, depth int) {
	if depth == 0 {
		return
	}
	for key, value := range members(delta) {
		switch key {
		case "content", "text", "refusal", "reasoning", "reasoning_content", "thinking", "summary",
			"partial_json", "arguments", "input", "transcript", "tool_calls", "reasoning_details":
			f.add(deltaKey{key, outer, inner}, value)
			for part := range elements(value) {
				f.fields(part, outer, part.Get("index").Int(), depth-1)
			}
		case "function", "function_call", "custom", "audio", "toolUse", "reasoningContent":
			f.fields(value, outer, inner, depth-1)
		}
	}
}

func (f *deltaFinder) add(key deltaKey, value gjson.Result) {
	// In malformed JSON a string may lack its end, or not be where gjson says.
	if value.Str == "" || !valid(value.Raw) || !bytes.HasPrefix(f.body[value.Index:], []byte(value.Raw)) {
		return
	}
	at, known := f.positions[key]
	if !known {
		if f.positions == nil {
			f.positions = map[deltaKey]int{}
		}
		at, f.positions[key] = len(f.spans), len(f.spans)
		f.spans = append(f.spans, nil)
	}
	f.spans[at] = append(f.spans[at], Span{value.Index + 1, value.Index + len(value.Raw) - 1})
}
