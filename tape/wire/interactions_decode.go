package wire

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// interactions is Gemini's Interactions API, for a model that answers at once.
type interactions struct{}

func (interactions) Name() string { return "gemini-interactions" }

func (c interactions) DecodeRequest(url string, body []byte) (*Request, bool) {
	if !strings.HasSuffix(pathOf(url), "/interactions") {
		return nil, false
	}
	request, input := &Request{Codec: c, stored: true}, false
	for key, value := range members(object(body)) {
		switch key {
		case "model":
			request.Model = strings.TrimPrefix(value.Str, "models/")
		case "stream":
			request.Stream = value.Bool()
		case "store":
			request.stored = value.Type != gjson.False
		case "background":
			if value.Bool() {
				return nil, false
			}
		case "system_instruction":
			request.instruct(value.Str)
		case "previous_interaction_id":
			request.Previous = value.Str
		case "tools":
			request.offer(value)
		case "input":
			input = true
			request.addInput(value)
		default:
			request.Form.read(key, value)
		}
	}
	if request.Model == "" || !input && request.Previous == "" {
		return nil, false
	}
	if !checksSignatures(request.Model) {
		request.reasoned = nil
	}
	return request, true
}

// addInput reads a text, or steps, or the pieces of one message of the user's.
func (r *Request) addInput(input gjson.Result) {
	if input.Type == gjson.String {
		r.add(Message{Role: User, Text: input.Str})
	}
	at, inPieces := 0, false
	for element := range elements(repeated(input)) {
		s := readStep(element)
		switch s.kind {
		case "text":
			if last := len(r.Messages) - 1; inPieces {
				r.Messages[last].Text = r.said.join(r.Messages[last].Text, s.text)
			} else {
				r.add(Message{Role: User, Text: s.text})
			}
		case "user_input":
			r.add(Message{Role: User, Text: s.text})
		case "system_input":
			r.instruct(s.text)
			r.offer(element.Get("added_tools"))
		case "model_output":
			r.addPart(Message{Role: Assistant, Text: s.text})
		case "function_call":
			s.call.Arguments = cmp.Or(s.call.Arguments, "{}")
			r.addPart(Message{Role: Assistant, Calls: []event.ToolCall{s.call}})
		case "function_result":
			r.add(Message{Role: User, Results: []ToolResult{
				{ID: s.call.ID, Name: s.call.Name, Content: s.text, Failed: s.failed},
			}})
		case "thought":
			if !skipsValidation(s.thought.Signature) {
				r.reasoned = append(r.reasoned, reasoned{at: at, thoughts: []event.Thought{s.thought}})
			}
		}
		at, inPieces = at+1, s.kind == "text"
	}
}

// A step is one element of an interaction's input or output, or a delta of one.
type step struct {
	kind, text string
	call       event.ToolCall
	thought    event.Thought
	failed     bool
}

func readStep(element gjson.Result) (s step) {
	for key, value := range members(element) {
		switch key {
		case "type":
			s.kind = value.Str
		case "text", "content":
			s.text = textOf(repeated(value))
		case "result":
			s.text = cmp.Or(textOf(value), jsonText(value))
		case "summary":
			s.thought.Text = textOf(value)
		case "signature":
			s.thought.Signature = value.Str
		case "id", "call_id":
			s.call.ID = value.Str
		case "name":
			s.call.Name = value.Str
		case "arguments":
			s.call.Arguments = jsonText(value)
		case "is_error":
			s.failed = value.Bool()
		}
	}
	return s
}

func (interactions) DecodeAnswer(body []byte) (*event.Answer, bool) {
	var d draft
	for frame := range frames(body) {
		switch index := frame.Get("index").Int(); frame.Get("event_type").Str {
		case "":
			if frame.Get("status").Type == gjson.String {
				d.interaction(frame)
			} else if frame.Get("error").IsObject() {
				d.end(event.FinishError)
			}
		case "interaction.created", "interaction.completed":
			d.interaction(frame.Get("interaction"))
		case "step.start":
			d.beginStep(index, frame.Get("step"))
		case "step.delta":
			d.continueStep(index, readStep(frame.Get("delta")))
		case "step.stop":
			d.endStep(index)
		case "error":
			d.end(event.FinishError)
		}
	}
	return d.answer()
}

// interaction reads the resource. Its steps count only if no stream has brought them.
func (d *draft) interaction(resource gjson.Result) {
	d.seen, d.ID = true, cmp.Or(resource.Get("id").Str, d.ID)
	if len(d.text)+len(d.Calls)+len(d.Reasoning)+len(d.Hosted) == 0 {
		for element := range elements(resource.Get("steps")) {
			d.beginStep(-1, element)
			d.endStep(-1)
		}
	}
	usage := resource.Get("usage")
	d.count(usage.Get("total_input_tokens").Int(),
		usage.Get("total_output_tokens").Int()+usage.Get("total_thought_tokens").Int())
	switch resource.Get("status").Str {
	case "", "in_progress", "queued":
	case "completed", "requires_action":
		d.end(event.FinishStop)
	case "incomplete", "budget_exceeded":
		d.end(event.FinishLength)
	case "requires_continuation":
		d.end(event.FinishPaused)
	case "failed", "cancelled":
		d.end(event.FinishError)
	default:
		d.end(event.FinishOther)
	}
}

func (d *draft) beginStep(index int64, element gjson.Result) {
	d.seen = true
	switch s := readStep(element); s.kind {
	case "user_input", "system_input", "function_result", "": // the input, which the resource may repeat
	case "model_output":
		d.say(s.text)
	case "thought":
		d.think(index, s.thought)
	case "function_call":
		if s.call.Arguments == "{}" {
			s.call.Arguments = "" // only a placeholder until the step ends
		}
		d.begin(index, s.call)
	default:
		d.Hosted = append(d.Hosted, event.Hosted{Item: element.Raw, After: len(d.Reasoning)})
	}
}

func (d *draft) continueStep(index int64, delta step) {
	switch d.seen = true; delta.kind {
	case "text":
		d.say(delta.text)
	case "arguments_delta":
		d.argue(index, delta.call.Arguments)
	case "thought_summary", "thought_signature":
		d.think(index, event.Thought{Text: delta.text, Signature: delta.thought.Signature})
	}
}

func (d *draft) endStep(index int64) {
	if at, ok := d.positions[index]; ok {
		d.Calls[at].Arguments = cmp.Or(d.Calls[at].Arguments, "{}")
	}
}
