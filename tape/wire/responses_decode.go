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
			input = true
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

// An item is one element of a request's input or a response's output.
type item struct {
	kind, id, role, text string
	call                 event.ToolCall
}

func readItem(element gjson.Result) (it item) {
	for key, value := range members(element) {
		switch key {
		case "type":
			it.kind = value.Str
		case "id":
			it.id = value.Str
		case "role":
			it.role = value.Str
		case "content":
			it.text = cmp.Or(textOf(value), value.Get("0.refusal").Str)
		case "output":
			it.text = textOf(value)
		case "call_id":
			it.call.ID = value.Str
		case "name":
			it.call.Name = value.Str
		case "arguments", "input":
			it.call.Arguments = jsonText(value)
		}
	}
	return it
}

func (it *item) isCall() bool { return it.kind == "function_call" || it.kind == "custom_tool_call" }

func (r *Request) addItem(it item) {
	switch {
	case it.isCall():
		r.addPart(Message{Role: Assistant, Calls: []event.ToolCall{it.call}})
	case it.kind == "function_call_output" || it.kind == "custom_tool_call_output":
		r.add(Message{Role: User, Results: []ToolResult{{ID: it.call.ID, Content: it.text}}})
	case it.role == "system" || it.role == "developer":
		r.instruct(it.text)
	case it.role == "assistant":
		r.addPart(Message{Role: Assistant, Text: it.text})
	case it.role != "":
		r.add(Message{Role: User, Text: it.text})
	case it.kind == "item_reference" || it.kind == "" && it.id != "":
		r.addPart(Message{Role: Assistant})
		last := len(r.Messages) - 1
		r.references = append(r.references, reference{it.id, last, len(r.Messages[last].Calls)})
	}
}

func (responses) DecodeAnswer(body []byte) (*event.Answer, bool) {
	var d draft
	for frame := range frames(body) {
		d.responsesEvent(frame)
	}
	return d.answer()
}

func (d *draft) responsesEvent(frame gjson.Result) {
	switch kind := frame.Get("type").Str; kind {
	case "response.output_text.delta", "response.refusal.delta":
		d.take(Message{Text: frame.Get("delta").Str})
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		d.argue(frame.Get("output_index").Int(), frame.Get("delta").Str)
	case "response.output_item.added":
		d.beginItem(frame.Get("output_index").Int(), readItem(frame.Get("item")))
	case "response.output_item.done":
		index, it := frame.Get("output_index").Int(), readItem(frame.Get("item"))
		if at, ok := d.positions[index]; ok && it.isCall() {
			d.Calls[at], d.arguments[at] = it.call, nil
		} else if it.isCall() {
			d.beginItem(index, it)
		} else if it.kind == "message" && len(d.text) == 0 {
			d.take(Message{Text: it.text})
		}
	case "response.created":
		d.seen, d.ID = true, frame.Get("response.id").Str
	case "response.completed", "response.incomplete", "response.failed":
		d.response(frame.Get("response"), strings.TrimPrefix(kind, "response."))
	case "error":
		d.end(event.FinishError)
	case "":
		if isDone(frame) {
			d.close()
		} else if frame.Get("error").IsObject() {
			d.response(frame, "failed")
		} else if frame.Get("output").IsArray() {
			d.response(frame, cmp.Or(frame.Get("status").Str, "completed"))
		}
	}
}

// response reads the final state, whose output replaces what the deltas gave.
func (d *draft) response(response gjson.Result, status string) {
	switch status {
	case "queued", "in_progress": // a background job: its answer is fetched later
		return
	case "failed", "cancelled":
		d.end(event.FinishError)
	case "incomplete":
		if d.end(event.FinishLength); response.Get("incomplete_details.reason").Str == "content_filter" {
			d.end(event.FinishFiltered)
		}
	default:
		d.end(event.FinishStop)
	}
	d.ID = cmp.Or(response.Get("id").Str, d.ID)
	usage := response.Get("usage")
	d.count(usage.Get("input_tokens").Int(), usage.Get("output_tokens").Int())
	first := true
	for element := range elements(response.Get("output")) {
		if first {
			d.text, d.Calls, d.arguments, d.Items, first = d.text[:0], nil, nil, nil, false
			clear(d.positions)
		}
		it := readItem(element)
		d.beginItem(-1, it)
		if it.kind == "message" {
			d.say(it.text)
		}
	}
}

// beginItem notes an item's id, unless it follows from the ids that the answer has anyway.
func (d *draft) beginItem(index int64, it item) {
	d.seen = true
	named, derived := event.Item{ID: it.id, Text: it.kind == "message"}, textItemID(d.ID)
	if it.isCall() {
		d.begin(index, it.call)
		named.Call, derived = it.call.ID, callItemID(it.call.ID)
	}
	if it.id != "" && it.id != derived {
		d.Items = append(d.Items, named)
	}
}
