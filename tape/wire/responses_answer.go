package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

func (responses) DecodeAnswer(body []byte) (*event.Answer, bool) {
	d := outputDraft{output: make([]outputItem, 0, 4)}
	for frame := range frames(body) {
		d.event(frame)
	}
	for i := range d.output {
		d.takeItem(&d.output[i])
	}
	answer, ok := d.answer()
	if ok && answer.Items != nil && slices.Equal(answer.Items, itemsOf(layOut(answer, nil))) {
		answer.Items = nil // they follow from the ids that the answer has anyway
	}
	return answer, ok
}

// An outputDraft gathers the items of a response.
type outputDraft struct {
	draft
	output     []outputItem
	unfinished int // how many of those are not done
}

type outputItem struct {
	item
	index  int64
	pieces []byte // of its text or arguments
	done   bool
}

// at returns the item that an event is about, if it has begun.
func (d *outputDraft) at(frame gjson.Result) *outputItem {
	if n := len(d.output); d.unfinished == 1 && !d.output[n-1].done {
		return &d.output[n-1] // as a rule, items come one after the other
	}
	index := frame.Get("output_index").Int()
	for i := len(d.output) - 1; i >= 0; i-- {
		if it := &d.output[i]; it.index == index && !it.done {
			return it
		}
	}
	return nil
}

func (d *outputDraft) open(frame gjson.Result, it item) *outputItem {
	d.seen = true
	d.unfinished++
	d.output = append(d.output, outputItem{item: it, index: frame.Get("output_index").Int()})
	return &d.output[len(d.output)-1]
}

func (d *outputDraft) event(frame gjson.Result) {
	switch kind := frame.Get("type").Str; kind {
	case "response.output_text.delta", "response.refusal.delta":
		it := d.at(frame)
		if it == nil || it.kind != "message" {
			it = d.open(frame, item{kind: "message"})
		}
		it.pieces = append(it.pieces, frame.Get("delta").Str...)
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		if it := d.at(frame); it != nil {
			it.pieces = append(it.pieces, frame.Get("delta").Str...)
		}
	case "response.output_item.added":
		d.open(frame, readItem(frame.Get("item")))
	case "response.output_item.done":
		it, whole := d.at(frame), readItem(frame.Get("item"))
		if it == nil || it.kind != whole.kind || it.callID != "" && it.callID != whole.callID {
			it = d.open(frame, whole)
		}
		d.unfinished--
		if it.item, it.done = whole, true; whole.kind != "message" || whole.text != "" {
			it.pieces = nil
		}
	case "response.shell_call_command.added", "response.shell_call_output_content.done",
		"response.compaction.compacting":
		d.Progress = true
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
func (d *outputDraft) response(response gjson.Result, status string) {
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
			d.output, d.unfinished, first = d.output[:0], 0, false
		}
		d.output = append(d.output, outputItem{item: readItem(element), done: true})
	}
}

func (d *outputDraft) takeItem(it *outputItem) {
	named := event.Item{ID: it.id}
	switch kind := findKind(it.kind); {
	case it.kind == "message":
		d.say(cmp.Or(string(it.pieces), it.text))
		named.Text = true
	case kind != nil && it.kind == kind.kind && !d.ranOnServer(it, kind):
		call := it.call(kind)
		call.Arguments = cmp.Or(string(it.pieces), call.Arguments)
		d.begin(-1, call)
		named.Call = call.ID
	case !it.done || it.kind == "":
		return
	case it.kind == "reasoning":
		d.Reasoning = append(d.Reasoning, it.thought())
		named.Thought = true
	default:
		d.Hosted = append(d.Hosted, event.Hosted{Item: string(compact(it.whole.Raw)), After: len(d.Reasoning)})
	}
	if it.id != "" {
		d.Items = append(d.Items, named)
	}
}

// ranOnServer reports whether the provider carried out a call itself, as it does with a shell in its own container.
func (d *outputDraft) ranOnServer(call *outputItem, kind *callKind) bool {
	answers := func(it outputItem) bool { return it.kind == kind.result && it.callID == call.callID }
	return call.onServer || slices.ContainsFunc(d.output, answers) ||
		kind == shellCall && strings.HasPrefix(call.whole.Get("environment.type").Str, "container")
}

// Reread returns a taped reply's answer. On older tapes, that of a response lacks every item but
// text and function calls, so it is read from the body again. Request is nil unless it is to a model.
func Reread(request *Request, reply *event.Reply) *event.Answer {
	taped := reply.Answer
	if request == nil || request.Codec != (responses{}) || taped == nil {
		return taped
	}
	if answer, ok := request.Codec.DecodeAnswer(reply.Body()); ok && answer.Finish == taped.Finish {
		return answer
	}
	return taped
}
