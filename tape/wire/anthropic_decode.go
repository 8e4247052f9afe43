package wire

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// anthropic is the Messages API, also as Vertex AI serves it.
type anthropic struct{}

func (anthropic) Name() string { return "anthropic" }

func (c anthropic) DecodeRequest(url string, body []byte) (*Request, bool) {
	path := pathOf(url)
	vertex := strings.HasSuffix(path, ":rawPredict") || strings.HasSuffix(path, ":streamRawPredict")
	if !vertex && !strings.HasSuffix(path, "/messages") {
		return nil, false
	}
	request := &Request{Codec: c}
	if vertex && gjson.GetBytes(body, "anthropic_version").Exists() && !IsProviderRead(url, body) {
		request.Model, _, _ = strings.Cut(segmentAfter(path, "/models/"), ":")
	} else if vertex {
		return nil, false
	}
	if !request.readBlocks(body) || request.Model == "" {
		return nil, false
	}
	return request, true
}

// readBlocks reads a request whose messages are lists of blocks, in
// Anthropic's spelling or Bedrock's. It reports whether there are messages.
func (r *Request) readBlocks(body []byte) (shaped bool) {
	for key, value := range members(object(body)) {
		switch key {
		case "model":
			r.Model = value.Str
		case "stream":
			r.Stream = value.Bool()
		case "system":
			r.instruct(textOf(value))
		case "tools":
			r.offer(value)
		case "toolConfig":
			r.offer(value.Get("tools"))
			r.Form.read(key, value)
		case "thread":
			r.stored, r.Previous = value.IsObject(), value.Get("previous_message_id").Str
		case "messages":
			shaped = value.IsArray()
			for item := range elements(value) {
				message := blocksOf(item.Get("content"))
				switch item.Get("role").Str {
				case "system":
					r.instruct(message.Text)
					continue
				case "assistant":
					message.Role = Assistant
				}
				r.addPart(message)
			}
		default:
			r.Form.read(key, value)
		}
	}
	return shaped
}

// blocksOf leaves out the tools that the provider runs itself, and reasoning.
func blocksOf(content gjson.Result) Message {
	message := Message{Role: User, Text: content.Str}
	var text joiner
	for item := range elements(content) {
		switch block := readBlock(item); block.kind {
		case "tool_use":
			message.Calls = append(message.Calls, block.call)
		case "tool_result":
			message.Results = append(message.Results,
				ToolResult{ID: block.call.ID, Content: block.text, Failed: block.failed})
		case "text", "":
			message.Text = text.join(message.Text, block.text)
		}
	}
	return message
}

type block struct {
	kind, text string
	call       event.ToolCall
	failed     bool
}

func readBlock(item gjson.Result) (b block) {
	for key, value := range members(item) {
		switch key { // Bedrock wraps a block in a member that is named for its kind
		case "toolUse":
			b.read(value)
			b.kind = "tool_use"
		case "toolResult":
			b.read(value)
			b.kind = "tool_result"
		default:
			b.set(key, value)
		}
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
	case "text":
		b.text = value.Str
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

func (anthropic) DecodeAnswer(body []byte) (*event.Answer, bool) {
	var d draft
	for frame := range frames(body) {
		d.anthropicEvent(frame)
	}
	return d.answer()
}

func (d *draft) anthropicEvent(frame gjson.Result) {
	switch frame.Get("type").Str {
	case "message":
		d.anthropicMessage(frame)
		d.close()
	case "message_start":
		d.anthropicMessage(frame.Get("message"))
	case "content_block_start":
		d.beginBlock(frame.Get("index").Int(), frame.Get("content_block"))
	case "content_block_delta":
		d.seen = true
		for key, value := range members(frame.Get("delta")) {
			switch key {
			case "text":
				d.say(value.Str)
			case "partial_json":
				d.argue(frame.Get("index").Int(), value.Str)
			}
		}
	case "content_block_stop":
		d.endBlock(frame.Get("index").Int())
	case "message_delta":
		d.anthropicEnd(frame.Get("delta.stop_reason"), frame.Get("usage"))
	case "message_stop":
		d.close()
	case "error":
		d.end(event.FinishError)
	}
}

func (d *draft) anthropicMessage(message gjson.Result) {
	d.ID = message.Get("id").Str
	d.take(blocksOf(message.Get("content")))
	d.anthropicEnd(message.Get("stop_reason"), message.Get("usage"))
}

func (d *draft) anthropicEnd(reason, usage gjson.Result) {
	if reason.Str != "" {
		d.end(finishOf(reason.Str))
	}
	var input, output int64
	for key, value := range members(usage) {
		switch key {
		case "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens",
			"inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens":
			input += value.Int()
		case "output_tokens", "outputTokens":
			output = value.Int()
		}
	}
	d.count(input, output)
}

func (d *draft) beginBlock(index int64, item gjson.Result) {
	d.seen = true
	switch block := readBlock(item); block.kind {
	case "text":
		d.say(block.text)
	case "tool_use":
		if block.call.Arguments == "{}" {
			block.call.Arguments = "" // only a placeholder until the block ends
		}
		d.begin(index, block.call)
	}
}

func (d *draft) endBlock(index int64) {
	if at, ok := d.positions[index]; ok {
		d.Calls[at].Arguments = cmp.Or(d.Calls[at].Arguments, "{}")
	}
}
