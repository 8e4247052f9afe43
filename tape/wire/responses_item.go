package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// An item is one element of a request's input or a response's output.
type item struct {
	whole                gjson.Result
	kind, id, role, text string
	callID, name         string
	arguments            string
	onServer             bool // the provider ran it
	plain                bool // it has no member that belongs in a call's form
}

func readItem(element gjson.Result) item {
	it := item{whole: element, plain: true}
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
			it.callID = value.Str
		case "name":
			it.name = value.Str
		case "arguments", "input":
			it.arguments = jsonText(value)
		case "status":
		default:
			it.plain = it.plain && value.Type == gjson.Null
			it.onServer = it.onServer || key == "execution" && value.Str == "server"
		}
	}
	return it
}

// call reads an item of a kind of call.
func (it *item) call(kind *callKind) event.ToolCall {
	call := event.ToolCall{ID: it.callID, Name: cmp.Or(kind.tool, it.name), Arguments: it.arguments}
	if kind == functionCall && it.plain {
		return call
	}
	if kind == approvalRequest {
		call.ID = approvalCallID(it.id)
	}
	var arguments, form []string
	for key, value := range members(it.whole) {
		member := string(gjson.AppendJSONString(nil, key)) + ":" + string(compact(value.Raw))
		switch {
		case slices.Contains(kind.members, key):
			arguments = append(arguments, member)
		case key != "id" && key != "call_id" && key != "status" && key != "name" && key != kind.member:
			form = append(form, member)
		}
	}
	if kind.tool != "" {
		call.Arguments = "{" + strings.Join(arguments, ",") + "}"
	}
	call.Form = "{" + strings.Join(form, ",") + "}"
	return call
}

// approvalCallID makes a call's id of the one id that a request for approval has.
func approvalCallID(id string) string {
	if rest, ok := strings.CutPrefix(id, approvalRequest.prefix); ok {
		return "call_" + rest
	}
	return id
}

// result reads an item that answers a kind of call.
func (it *item) result(kind *callKind) ToolResult {
	// A local shell's result has the call's id as its own.
	result := ToolResult{ID: cmp.Or(it.callID, it.id), Content: it.text}
	switch kind {
	case functionCall, customCall:
	case approvalRequest:
		result.ID = approvalCallID(it.whole.Get("approval_request_id").Str)
		result.Content, result.Failed = it.whole.Get("reason").Str, !it.whole.Get("approve").Bool()
	case shellCall:
		for command := range elements(it.whole.Get("output")) {
			result.Content += command.Get("stdout").Str + command.Get("stderr").Str
			result.Failed = result.Failed || command.Get("outcome.exit_code").Int() != 0 ||
				command.Get("outcome.type").Str == "timeout"
		}
	default:
		result.Content = cmp.Or(result.Content, it.whole.Get("tools").Raw)
		result.Failed = it.whole.Get("status").Str == "failed"
	}
	return result
}

// openReasoning is the form of a thought whose own text is shown, as open models do, and not a summary.
const openReasoning = `{"type":"reasoning_text"}`

func (it *item) thought() event.Thought {
	var summaries []string
	for part := range elements(it.whole.Get("summary")) {
		summaries = append(summaries, part.Get("text").Str)
	}
	thought := event.Thought{
		ID: it.id, Text: strings.Join(summaries, "\n\n"), Signature: it.whole.Get("encrypted_content").Str,
	}
	if thought.Text == "" && it.text != "" {
		thought.Text, thought.Form = it.text, openReasoning
	}
	return thought
}
