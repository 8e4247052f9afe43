package wire

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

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

func (anthropic) DecodeAnswer(body []byte) (*event.Answer, bool) {
	var d blockDraft
	for frame := range frames(body) {
		d.anthropicEvent(frame)
	}
	return d.answer()
}

// A blockDraft gathers an answer that comes in blocks.
type blockDraft struct {
	draft
	// A hosted tool's input is streamed too, while its block is the last of Hosted.
	hostedInput []byte
}

func (d *blockDraft) anthropicEvent(frame gjson.Result) {
	switch frame.Get("type").Str {
	case "message":
		d.anthropicMessage(frame)
		d.close()
	case "message_start":
		d.anthropicMessage(frame.Get("message"))
	case "content_block_start":
		d.beginBlock(frame.Get("index").Int(), frame.Get("content_block"))
	case "content_block_delta":
		d.anthropicDelta(frame)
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

func (d *blockDraft) anthropicDelta(frame gjson.Result) {
	d.seen = true
	for key, value := range members(frame.Get("delta")) {
		switch key {
		case "text":
			d.say(value.Str)
		case "thinking":
			d.think(frame.Get("index").Int(), event.Thought{Text: value.Str})
		case "signature":
			d.think(frame.Get("index").Int(), event.Thought{Signature: value.Str})
		case "partial_json":
			index := frame.Get("index").Int()
			if _, isCall := d.positions[index]; isCall {
				d.argue(index, value.Str)
			} else {
				d.hostedInput = append(d.hostedInput, value.Str...)
			}
		}
	}
}

func (d *blockDraft) anthropicMessage(message gjson.Result) {
	d.ID = message.Get("id").Str
	d.wholeBlocks(message.Get("content"))
	d.anthropicEnd(message.Get("stop_reason"), message.Get("usage"))
}

func (d *blockDraft) wholeBlocks(content gjson.Result) {
	d.take(Message{Text: content.Str})
	for item := range elements(content) {
		d.beginBlock(-1, item)
		d.endBlock(-1)
	}
}

func (d *blockDraft) anthropicEnd(reason, usage gjson.Result) {
	if reason.Str != "" {
		d.end(finishAmong(reason.Str, event.FinishOther))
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

func (d *blockDraft) beginBlock(index int64, item gjson.Result) {
	d.seen = true
	switch block := readBlock(item); block.kind {
	case textBlock:
		d.say(block.text)
	case thinkingBlock:
		d.think(index, block.thought)
	case callBlock:
		if block.call.Arguments == "{}" {
			block.call.Arguments = "" // only a placeholder until the block ends
		}
		d.begin(index, block.call)
	default:
		if strings.HasSuffix(block.kind, "_tool_use") || strings.HasSuffix(block.kind, "_tool_result") {
			d.Hosted = append(d.Hosted, event.Hosted{Item: item.Raw, After: len(d.Reasoning)})
		}
	}
}

func (d *blockDraft) endBlock(index int64) {
	if at, ok := d.positions[index]; ok {
		d.Calls[at].Arguments = cmp.Or(d.Calls[at].Arguments, "{}")
	} else if n := len(d.Hosted); n > 0 && valid(string(d.hostedInput)) {
		if item, err := sjson.SetRaw(d.Hosted[n-1].Item, "input", string(d.hostedInput)); err == nil {
			d.Hosted[n-1].Item = item
		}
	}
	d.hostedInput = nil
}
