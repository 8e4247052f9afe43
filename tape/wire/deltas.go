package wire

import (
	"strings"

	"github.com/tidwall/gjson"
)

// A Span is a range of bytes in a body.
type Span struct{ Start, End int }

// Deltas finds the strings that a streamed answer sends in pieces: each text,
// reasoning or arguments. The spans of one lie inside JSON strings, still
// escaped, and form it when joined. AWS event streams are not covered.
func Deltas(body []byte) [][]Span {
	var f deltaFinder
	for frame := range frames(body) {
		f.frame(frame)
	}
	if f.spans == nil && len(body) > 0 && body[0] == '{' {
		offset := 0 // Ollama's own API streams one object a line
		for line := range strings.Lines(string(body)) {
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
			if value.IsObject() { // Anthropic
				f.fields(value, frame.Get("index").Int(), 0, deltaDepth)
				continue
			}
			part := either(frame, "content_index", "summary_index").Int()
			f.add(deltaKey{frame.Get("type").Str, frame.Get("output_index").Int(), part}, value)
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
		case "function", "function_call", "custom", "audio":
			f.fields(value, outer, inner, depth-1)
		}
	}
}

func (f *deltaFinder) add(key deltaKey, value gjson.Result) {
	if value.Str == "" {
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
