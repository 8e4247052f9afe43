package wire

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// bedrock is Amazon's Converse API, and InvokeModel for the models that take
// messages. It only decodes.
type bedrock struct{}

func (bedrock) Name() string { return "bedrock" }

func (c bedrock) DecodeRequest(address string, body []byte) (*Request, bool) {
	_, rest, found := strings.Cut(pathOf(address), "/model/")
	slash := strings.LastIndexByte(rest, '/')
	if !found || slash < 0 {
		return nil, false
	}
	model, action := rest[:slash], rest[slash+1:]
	stream := action == "converse-stream" || action == "invoke-with-response-stream"
	request := &Request{Codec: c}
	if !stream && action != "converse" && action != "invoke" || !request.readBlocks(body) {
		return nil, false
	}
	unescaped, _ := url.PathUnescape(model) // empty if the escapes are invalid
	request.Model, request.Stream = cmp.Or(unescaped, model), stream
	return request, true
}

func (bedrock) DecodeAnswer(body []byte) (*event.Answer, bool) {
	var d draft
	for message := range awsMessages(body) {
		payload := object(message.payload)
		switch {
		case message.failed:
			d.end(event.FinishError)
		case message.kind == "chunk":
			// A chunk that is not base64 is empty, like any event that is not understood.
			inner, _ := base64.StdEncoding.DecodeString(payload.Get("bytes").Str)
			d.modelEvent(object(inner))
		default:
			d.converseEvent(message.kind, payload)
		}
	}
	if !d.seen {
		for frame := range frames(body) {
			d.modelEvent(frame)
		}
	}
	return d.answer()
}

// modelEvent reads a whole reply or a chunk, in the model's own form.
func (d *draft) modelEvent(frame gjson.Result) {
	if message := frame.Get("output.message"); message.IsObject() {
		d.take(blocksOf(message.Get("content")))
		d.anthropicEnd(frame.Get("stopReason"), frame.Get("usage"))
		d.close()
		return
	}
	d.anthropicEvent(frame)
	for kind, payload := range members(frame) { // Nova wraps Converse's events
		d.converseEvent(kind, payload)
	}
}

func (d *draft) converseEvent(kind string, payload gjson.Result) {
	index := payload.Get("contentBlockIndex").Int()
	switch kind {
	case "messageStart":
		d.seen = true
	case "contentBlockStart":
		d.beginBlock(index, payload.Get("start"))
	case "contentBlockDelta":
		d.take(Message{Text: payload.Get("delta.text").Str})
		d.argue(index, payload.Get("delta.toolUse.input").Str)
	case "contentBlockStop":
		d.endBlock(index)
	case "messageStop":
		d.end(finishOf(payload.Get("stopReason").Str))
	case "metadata":
		d.anthropicEnd(gjson.Result{}, payload.Get("usage"))
	}
}
