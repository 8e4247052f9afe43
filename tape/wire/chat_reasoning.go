package wire

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// OpenAI shows no reasoning in a chat, but others who speak its wire do: as text in reasoning_content
// (DeepSeek) or reasoning (vLLM, Ollama), or as objects in reasoning_details (OpenRouter).
// A thought's form has the name of that member as its type, or is the rest of that object.

// detailMembers names the members that have a detail's text and its opaque part.
func detailMembers(kind string) (text, signature string) {
	switch kind {
	case "reasoning.summary":
		return "summary", "signature"
	case "reasoning.encrypted":
		return "text", "data"
	}
	return "text", "signature"
}

func (d *draft) chatReasoning(member string, value gjson.Result, whole bool) {
	if value.Str != "" {
		d.continueThought(event.Thought{Text: value.Str, Form: `{"type":"` + member + `"}`}, false)
	}
	for detail := range elements(value) {
		kind := detail.Get("type").Str
		text, signature := detailMembers(kind)
		var form writer
		form.put(`{"type":$`, kind)
		form.putMembers(detail, "type", text, signature)
		form.put(`}`)
		d.continueThought(event.Thought{
			Text: detail.Get(text).Str, Signature: detail.Get(signature).Str, Form: string(form.buffer),
		}, whole || signature == "data")
	}
}

// continueThought adds a piece to the latest thought of its type and index, unless it stands alone.
func (d *draft) continueThought(piece event.Thought, alone bool) {
	identity := func(form string) [2]string {
		return [2]string{gjson.Get(form, "type").Str, gjson.Get(form, "index").Raw}
	}
	for i := len(d.Reasoning) - 1; i >= 0 && !alone; i-- {
		if thought := &d.Reasoning[i]; thought.Form == piece.Form || identity(thought.Form) == identity(piece.Form) {
			thought.Text += piece.Text
			thought.Signature += piece.Signature
			return
		}
	}
	d.Reasoning = append(d.Reasoning, piece)
}

// chatReasoning continues a message with its thoughts, each in the member that it came in.
func (w *writer) chatReasoning(thoughts []event.Thought) {
	var details []event.Thought
	for _, thought := range thoughts {
		if kind := gjson.Get(thought.Form, "type").Str; kind == "reasoning" || kind == "reasoning_content" {
			w.put(`,$:$`, kind, thought.Text)
		} else if strings.HasPrefix(kind, "reasoning.") {
			details = append(details, thought)
		}
	}
	if details == nil {
		return
	}
	w.put(`,"reasoning_details":[`)
	for _, thought := range details {
		text, signature := detailMembers(gjson.Get(thought.Form, "type").Str)
		w.element(`$`, raw(strings.TrimSuffix(thought.Form, "}")))
		if thought.Text != "" || signature != "data" {
			w.put(`,$:$`, text, thought.Text)
		}
		if thought.Signature != "" {
			w.put(`,$:$`, signature, thought.Signature)
		}
		w.put(`}`)
	}
	w.put(`]`)
}
