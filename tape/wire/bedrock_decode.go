package wire

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// bedrock is Amazon's Converse API, and InvokeModel for Claude and Nova.
type bedrock struct{}

// A bedrockDialect is the form of a request's body, and so of its answer.
type bedrockDialect int

const (
	converseBody bedrockDialect = iota
	claudeBody                  // Anthropic's Messages API
	novaBody                    // Converse's, but a stream wraps its events
)

func (bedrock) Name() string { return "bedrock" }

func (c bedrock) DecodeRequest(address string, body []byte) (*Request, bool) {
	model, action := bedrockAction(pathOf(address))
	dialect, known := dialectOf(action, body)
	if !known {
		return nil, false
	}
	unescaped, _ := url.PathUnescape(model) // empty if the escapes are invalid
	request := &Request{Codec: c, Model: cmp.Or(unescaped, model), dialect: dialect}
	if !request.readBlocks(body) {
		return nil, false
	}
	request.Stream = strings.HasSuffix(action, "stream")
	return request, true
}

func dialectOf(action string, body []byte) (_ bedrockDialect, known bool) {
	if !strings.HasPrefix(action, "invoke") {
		return converseBody, action != ""
	}
	if object(body).Get("anthropic_version").Exists() {
		return claudeBody, true
	}
	block := object(body).Get("messages.0.content.0")
	return novaBody, block.IsObject() && !block.Get("type").Exists()
}

// bedrockAction splits a path that calls a model, and is empty for any other.
func bedrockAction(path string) (model, action string) {
	_, rest, _ := strings.Cut(path, "/model/")
	if slash := strings.LastIndexByte(rest, '/'); slash > 0 {
		switch action := rest[slash+1:]; action {
		case "converse", "converse-stream", "invoke", "invoke-with-response-stream":
			return rest[:slash], action
		}
	}
	return "", ""
}

func (bedrock) DecodeAnswer(body []byte) (*event.Answer, bool) {
	var d blockDraft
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
func (d *blockDraft) modelEvent(frame gjson.Result) {
	if message := frame.Get("output.message"); message.IsObject() {
		d.wholeBlocks(message.Get("content"))
		d.anthropicEnd(frame.Get("stopReason"), frame.Get("usage"))
		d.close()
		return
	}
	d.anthropicEvent(frame)
	for kind, payload := range members(frame) { // Nova wraps Converse's events
		d.converseEvent(kind, payload)
	}
}

func (d *blockDraft) converseEvent(kind string, payload gjson.Result) {
	index := payload.Get("contentBlockIndex").Int()
	switch kind {
	case "messageStart":
		d.seen = true
	case "contentBlockStart":
		d.beginBlock(index, payload.Get("start"))
	case "contentBlockDelta":
		d.take(Message{Text: payload.Get("delta.text").Str})
		d.argue(index, payload.Get("delta.toolUse.input").Str)
		if reasoning := payload.Get("delta.reasoningContent"); reasoning.IsObject() {
			d.think(index, converseThought(reasoning))
		}
	case "contentBlockStop":
		d.endBlock(index)
	case "messageStop":
		d.end(finishAmong(payload.Get("stopReason").Str, event.FinishOther))
	case "metadata":
		d.anthropicEnd(gjson.Result{}, payload.Get("usage"))
	}
}
