package wire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// A part is what one item of a response's output says. With none of its pointers set, it is the text.
type part struct {
	event.Item
	call    *event.ToolCall
	thought *event.Thought
	hosted  *event.Hosted
}

// layOut lays an answer out as items. They get the ids that a provider gave them,
// if those are known, or else ids that follow from those of the answer and its calls.
func layOut(answer *event.Answer, given []event.Item) []part {
	parts := make([]part, 0, len(answer.Reasoning)+len(answer.Hosted)+1+len(answer.Calls))
	numbered := func(prefix string) string {
		return prefix + "_" + strings.TrimPrefix(answer.ID, "resp_") + strconv.Itoa(len(parts))
	}
	thoughts := 0
	think := func(upTo int) {
		for ; thoughts < min(upTo, len(answer.Reasoning)); thoughts++ {
			thought := &answer.Reasoning[thoughts]
			named := event.Item{ID: cmp.Or(thought.ID, numbered("rs")), Thought: true}
			parts = append(parts, part{Item: named, thought: thought})
		}
	}
	for i := range answer.Hosted {
		hosted := &answer.Hosted[i]
		think(hosted.After)
		prefix, _, _ := strings.Cut(gjson.Get(hosted.Item, "id").Str, "_")
		parts = append(parts, part{Item: event.Item{ID: numbered(prefix)}, hosted: hosted})
	}
	think(len(answer.Reasoning))
	// An empty answer is a message with no text.
	if answer.Text != "" || len(answer.Calls)+len(answer.Hosted) == 0 {
		parts = append(parts, part{Item: event.Item{ID: textItemID(answer.ID), Text: true}})
	}
	for i := range answer.Calls {
		call := &answer.Calls[i]
		parts = append(parts, part{Item: event.Item{ID: callItemID(call), Call: call.ID}, call: call})
	}

	given = slices.Clone(given)
	for i := range parts {
		p := &parts[i]
		alike := func(it event.Item) bool { return it.Call == p.Call && it.Text == p.Text && it.Thought == p.Thought }
		if at := slices.IndexFunc(given, alike); at >= 0 {
			p.ID = given[at].ID
			given = slices.Delete(given, at, at+1)
		}
	}
	return parts
}

func itemsOf(parts []part) []event.Item {
	items := make([]event.Item, len(parts))
	for i, p := range parts {
		items[i] = p.Item
	}
	return items
}

func textItemID(answer string) string { return "msg_" + strings.TrimPrefix(answer, "resp_") }

func callItemID(call *event.ToolCall) string {
	kind, _ := kindOf(call)
	return kind.prefix + strings.TrimPrefix(call.ID, "call_")
}

// fits reports whether the wire can carry a call's arguments. Those of a built-in tool are never broken.
func (k *callKind) fits(arguments string) bool {
	if k.tool == "" {
		return true
	}
	for key := range members(gjson.Parse(arguments)) {
		if !slices.Contains(k.members, key) {
			return false
		}
	}
	return valid(arguments)
}

const (
	textPart     = `{"type":"output_text","text":$,"annotations":[],"logprobs":[]}`
	textItemHead = `{"id":$,"type":"message","status":$,"role":"assistant","content":[`
)

// putPart writes a whole item.
func (w *writer) putPart(p part, text, status string) {
	switch {
	case p.call != nil:
		w.putCall(p.ID, p.call, status)
	case p.thought != nil:
		w.putThought(p.ID, p.thought)
	case p.hosted != nil:
		w.put(`{"id":$`, p.ID)
		w.putMembers(gjson.Parse(p.hosted.Item), "id")
		w.put(`}`)
	default:
		w.put(textItemHead+textPart+`]}`, p.ID, status, text)
	}
}

func (w *writer) putCall(id string, call *event.ToolCall, status string) {
	kind, form := kindOf(call)
	w.put(`{"id":$,"type":"$"`, id, raw(kind.kind))
	if kind.tool == "apply_patch" && status == "incomplete" {
		status = "in_progress" // it has no other word for that
	}
	if kind != approvalRequest {
		w.put(`,"status":$,"call_id":$`, status, call.ID)
	}
	if kind.tool == "" {
		w.put(`,"name":$,"$":$`, call.Name, raw(kind.member), call.Arguments)
	} else {
		w.putMembers(gjson.Parse(call.Arguments))
	}
	w.putMembers(form, "type")
	w.put(`}`)
}

func (w *writer) putThought(id string, thought *event.Thought) {
	w.put(`{"id":$,"type":"reasoning","summary":[`, id)
	if thought.Form == openReasoning {
		w.put(`],"content":[`)
	}
	if thought.Text != "" {
		w.put(`{"type":$,"text":$}`, thoughtPartKind(thought), thought.Text)
	}
	w.put(`]`)
	if thought.Signature != "" {
		w.put(`,"encrypted_content":$`, thought.Signature)
	}
	w.put(`}`)
}

func thoughtPartKind(thought *event.Thought) string {
	if thought.Form == openReasoning {
		return "reasoning_text"
	}
	return "summary_text"
}

// putMembers continues an object with the members of another.
func (w *writer) putMembers(from gjson.Result, except ...string) {
	for key, value := range members(from) {
		if !slices.Contains(except, key) {
			w.put(`,$:$`, key, compact(value.Raw))
		}
	}
}
