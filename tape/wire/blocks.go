package wire

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// A block is one element of a message's content, in Anthropic's spelling or Bedrock's.
type block struct {
	kind, text string
	call       event.ToolCall
	thought    event.Thought
	failed     bool
}

// The kinds of block, as Anthropic names them. Any other is a picture, a document or a hosted tool's work.
const (
	textBlock     = "text"
	callBlock     = "tool_use"
	resultBlock   = "tool_result"
	thinkingBlock = "thinking"
)

func readBlock(item gjson.Result) (b block) {
	for key, value := range members(item) {
		switch key { // Bedrock wraps a block in a member that is named for its kind
		case "toolUse":
			b.read(value)
			if b.kind == "" {
				b.kind = callBlock
			}
		case "toolResult":
			b.read(value)
			b.kind = resultBlock
		case "reasoningContent":
			b.kind, b.thought = thinkingBlock, converseThought(value)
		case "text":
			b.kind, b.text = cmp.Or(b.kind, textBlock), value.Str
		default:
			b.set(key, value)
		}
	}
	if b.kind == "redacted_thinking" {
		b.kind, b.thought.Redacted = thinkingBlock, true
	}
	return b
}

func (b *block) read(item gjson.Result) {
	for key, value := range members(item) {
		b.set(key, value)
	}
}

func (b *block) set(key string, value gjson.Result) {
	switch key {
	case "type":
		b.kind = value.Str
	case "thinking":
		b.thought.Text = value.Str
	case "signature", "data":
		b.thought.Signature = value.Str
	case "content":
		b.text = cmp.Or(textOf(value), value.Get("0.json").Raw)
	case "is_error":
		b.failed = value.Bool()
	case "status": // Bedrock's
		b.failed = value.Str == "error"
	case "id", "tool_use_id", "toolUseId":
		b.call.ID = value.Str
	case "name":
		b.call.Name = value.Str
	case "input":
		b.call.Arguments = jsonText(value)
	}
}

// converseThought reads Bedrock's reasoning, whole or a delta of it.
func converseThought(content gjson.Result) event.Thought {
	if data := content.Get("redactedContent"); data.Exists() {
		return event.Thought{Signature: data.Str, Redacted: true}
	}
	if whole := content.Get("reasoningText"); whole.Exists() {
		content = whole
	}
	return event.Thought{Text: content.Get("text").Str, Signature: content.Get("signature").Str}
}

// readBlocks reads a request whose messages are lists of blocks. It reports whether there are messages.
func (r *Request) readBlocks(body []byte) (shaped bool) {
	rules := blockRules{request: r, answered: -1}
	var model string
	for key, value := range members(object(body)) {
		switch key {
		case "model":
			model = value.Str
		case "stream":
			r.Stream = value.Bool()
		case "system":
			r.opening = textOf(value)
			r.instruct(r.opening)
		case "tools":
			r.offer(value)
		case "toolConfig":
			r.offer(value.Get("tools"))
			r.Form.read(key, value)
			rules.configured = value.IsObject()
		case "thinking":
			rules.thinking = value
		case "additionalModelRequestFields":
			rules.thinking = either(value, "thinking", "reasoning_config")
		case "thread":
			r.stored, r.Previous = value.IsObject(), value.Get("previous_message_id").Str
		case "messages":
			shaped = value.IsArray()
			for item := range elements(value) {
				r.addBlocks(item, &rules)
			}
		default:
			r.Form.read(key, value)
		}
	}
	r.Model = cmp.Or(model, r.Model)
	rules.finish()
	return shaped
}

// addBlocks adds a message, without the tools that the provider runs itself.
func (r *Request) addBlocks(item gjson.Result, rules *blockRules) {
	var role string
	var content gjson.Result
	for key, value := range members(item) {
		switch key {
		case "role":
			role = value.Str
		case "content":
			content = value
		}
	}
	rules.open(Role(role))
	message := Message{Role: User, Text: content.Str}
	if content.Str != "" {
		rules.block(&block{kind: textBlock, text: content.Str})
	}
	var text joiner
	for element := range elements(content) {
		b := readBlock(element)
		rules.block(&b)
		switch b.kind {
		case callBlock:
			message.Calls = append(message.Calls, b.call)
		case resultBlock:
			message.Results = append(message.Results, ToolResult{ID: b.call.ID, Content: b.text, Failed: b.failed})
		case textBlock:
			message.Text = text.join(message.Text, b.text)
		}
	}
	rules.close()
	switch role {
	case "system":
		r.instruct(message.Text)
		return
	case "assistant":
		message.Role = Assistant
	}
	r.addPart(message)
}
