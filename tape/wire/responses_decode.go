package wire

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) Name() string { return "openai-responses" }

func (c responses) DecodeRequest(url string, body []byte) (*Request, bool) {
	if !strings.HasSuffix(pathOf(url), "/responses") {
		return nil, false
	}
	request := &Request{Codec: c, stored: true}
	var instructions string
	var input, prompt bool
	for key, value := range members(object(body)) {
		switch key {
		case "model":
			request.Model = value.Str
		case "stream":
			request.Stream = value.Bool()
		case "store":
			request.stored = value.Type != gjson.False
		case "background":
			request.Background = value.Bool()
		case "instructions":
			instructions = value.Str
		case "previous_response_id":
			request.Previous = value.Str
		case "conversation":
			request.conversation = cmp.Or(value.Str, value.Get("id").Str)
		case "prompt":
			prompt = value.Get("id").Exists()
		case "tools":
			request.offer(value)
		case "input":
			input, request.input = true, value.Raw
			if value.Type == gjson.String {
				request.add(Message{Role: User, Text: value.Str})
			}
			for item := range elements(value) {
				request.addItem(readItem(item))
			}
		default:
			request.Form.read(key, value)
		}
	}
	// A stored prompt supplies both the model and the input.
	if !prompt && request.Previous == "" && (request.Model == "" || !input && request.conversation == "") {
		return nil, false
	}
	inline := request.System
	request.System = instructions
	request.instruct(inline)
	return request, true
}

func (r *Request) addItem(it item) {
	kind := findKind(it.kind)
	r.cite(&it, kind)
	if it.kind == "tool_search_output" || it.kind == "additional_tools" {
		offered := len(r.Tools)
		r.offer(it.whole.Get("tools"))
		r.found = append(r.found, r.Tools[offered:]...)
	}
	switch {
	case it.onServer, it.kind == "additional_tools":
	case kind != nil && it.kind == kind.kind:
		r.addPart(Message{Role: Assistant, Calls: []event.ToolCall{it.call(kind)}})
	case kind != nil:
		r.add(Message{Role: User, Results: []ToolResult{it.result(kind)}})
	case it.role == "system" || it.role == "developer":
		r.instruct(it.text)
	case it.role == "assistant":
		r.addPart(Message{Role: Assistant, Text: it.text})
	case it.role != "":
		r.add(Message{Role: User, Text: it.text})
	case it.isReference():
		r.addPart(Message{Role: Assistant})
		last := len(r.Messages) - 1
		r.references = append(r.references, reference{it.id, last, len(r.Messages[last].Calls)})
	}
}

func (it *item) isReference() bool {
	return it.kind == "item_reference" || it.kind == "" && it.role == "" && it.id != ""
}
