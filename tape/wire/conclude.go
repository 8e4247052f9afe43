package wire

import (
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/schema"
)

// A Conclusion is how the model ends a turn: with text, or with the arguments of an output tool.
type Conclusion struct {
	Tool    string // empty for text
	Content string
}

// Into makes it the content of an answer. A call is left without an id.
func (c Conclusion) Into(answer *event.Answer) {
	answer.Text, answer.Calls = c.Content, nil
	if c.Tool != "" {
		answer.Text, answer.Calls = "", []event.ToolCall{{Name: c.Tool, Arguments: c.Content}}
	}
}

// channel picks the way in which the request lets a turn end: as the good one did if it can, or else in text.
func (r *Request) channel(good Conclusion) (_ Conclusion, ok bool) {
	if good.Tool != "" && (!r.Offers(good.Tool) || !r.Form.MayCall(good.Tool)) {
		good.Tool = ""
	}
	return good, good.Tool != "" || r.Form.Choice != ToolRequired
}

// MayConclude reports whether the request lets the model end its turn, given how a good one ended.
func (r *Request) MayConclude(good Conclusion) bool {
	_, ok := r.channel(good)
	return ok
}

// schemaOf returns what a conclusion's JSON must keep to. Where the schema cannot be read, any JSON will do.
func (r *Request) schemaOf(tool string) *schema.Schema {
	text := r.Form.Schema
	if tool != "" {
		text = r.Tool(tool).Schema
	}
	parsed, err := schema.Parse(text)
	if err != nil {
		parsed, _ = schema.Parse("")
	}
	return parsed
}

// Accepts reports whether a tool's arguments, or with no tool a text, keep to what the request demands of them.
func (r *Request) Accepts(tool, content string) bool {
	return tool == "" && !r.Form.JSON || tool != "" && !r.IsStrict(tool) || r.schemaOf(tool).Allows(content)
}

// Succeed returns a good conclusion in the form that the request demands, or false if there is none.
func (r *Request) Succeed(good Conclusion) (Conclusion, bool) {
	c, ok := r.channel(good)
	if ok && (c.Tool != "" || r.Form.JSON) {
		c.Content, ok = r.schemaOf(c.Tool).Instance(c.Content)
	}
	return c, ok
}

// GiveUp returns the conclusion that tells of failure where a good one told of success. The request must let
// the turn end. known is what the model has seen. says is false if the form has no way to say "failed".
func (r *Request) GiveUp(good Conclusion, reason, known string) (_ Conclusion, says bool) {
	c, _ := r.channel(good)
	if c.Tool != "" {
		return r.giveUpByTool(c, reason, known)
	}
	before, data, after := splitJSON(c.Content)
	if r.Form.JSON {
		before, after = "", ""
	} else if data == "" || good.Tool != "" {
		return Conclusion{Content: reason}, true
	}
	// Without a format, it was the prompt that asked for JSON.
	failure, says := r.schemaOf("").Failure(data, reason, known)
	if failure == "" {
		return c, false
	}
	return Conclusion{Content: before + failure + after}, says
}

func (r *Request) giveUpByTool(good Conclusion, reason, known string) (_ Conclusion, says bool) {
	// A union of outputs is a tool for each, such as final_result_Refund and final_result_Failure.
	family := good.Tool[:strings.LastIndexByte(good.Tool, '_')+1]
	for _, tool := range r.Tools {
		kind, related := strings.CutPrefix(tool.Name, family)
		if related && tool.Name != good.Tool && schema.NamesFailure(kind) && r.Form.MayCall(tool.Name) {
			if failure, _ := r.schemaOf(tool.Name).Failure("", reason, known); failure != "" {
				return Conclusion{tool.Name, failure}, true
			}
		}
	}
	failure, says := r.schemaOf(good.Tool).Failure(good.Content, reason, known)
	switch {
	case failure == "{}" && r.Form.Choice != ToolRequired: // it carries no result, as a handoff does not
		return r.GiveUp(Conclusion{}, reason, known)
	case failure == "":
		return good, false
	}
	return Conclusion{good.Tool, failure}, says
}

// splitJSON finds the JSON that is all of a text, but for a Markdown fence around it.
func splitJSON(text string) (before, data, after string) {
	start, end := strings.IndexAny(text, "{["), strings.LastIndexAny(text, "}]")+1
	if start < 0 || end < start || !valid(text[start:end]) {
		return "", "", ""
	}
	switch strings.Trim(text[:start]+text[end:], space+"`") {
	case "", "json":
		return text[:start], text[start:end], text[end:]
	}
	return "", "", ""
}
