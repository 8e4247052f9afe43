package wire

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// OpenAIChat is OpenAI's Chat Completions API, which most gateways speak too.
var OpenAIChat openAIChat

type openAIChat struct{}

func (openAIChat) Name() string { return "openai-chat" }

func (c openAIChat) DecodeRequest(url string, body []byte) (*Request, bool) {
	path := pathOf(url)
	if !strings.HasSuffix(path, "/chat/completions") && !isBareChat(url, body) {
		return nil, false
	}
	request, shaped := &Request{Codec: c}, false
	for key, value := range members(object(body)) {
		switch key {
		case "model":
			request.Model = value.Str
		case "stream":
			request.Stream = value.Bool()
		case "stream_options":
			request.usage = value.Get("include_usage").Bool()
		case "messages":
			shaped = value.IsArray()
			for message := range elements(value) {
				request.addChatMessage(message)
			}
		case "tools", "functions":
			request.offer(value)
		default:
			request.Form.read(key, value)
		}
	}
	if !shaped {
		return nil, false
	}
	request.Model = cmp.Or(request.Model, segmentAfter(path, "/deployments/"))
	return request, true
}

func (r *Request) addChatMessage(item gjson.Result) {
	var role, id, name string
	message := Message{Role: User}
	for key, value := range members(item) {
		switch key {
		case "role":
			role = value.Str
		case "content":
			message.Text = textOf(value)
		case "tool_call_id":
			id = value.Str
		case "name":
			name = value.Str
		case "tool_calls":
			for call := range elements(value) {
				message.Calls = append(message.Calls, chatCall(call))
			}
		case "function_call":
			if value.IsObject() {
				message.Calls = append(message.Calls, chatCall(value))
			}
		}
	}
	switch role {
	case "system", "developer":
		r.instruct(message.Text)
		return
	case "assistant":
		message.Role = Assistant
	case "tool", "function":
		message = Message{Role: User, Results: []ToolResult{{ID: id, Name: name, Content: message.Text}}}
	}
	r.addPart(message)
}

// chatCall reads a tool call, or a delta of one.
func chatCall(item gjson.Result) (call event.ToolCall) {
	function := item // the older function_call has no wrapper
	for key, value := range members(item) {
		if key == "id" {
			call.ID = value.Str
		} else if (key == "function" || key == "custom") && value.IsObject() {
			function = value
		}
	}
	for key, value := range members(function) {
		switch key {
		case "name":
			call.Name = value.Str
		case "arguments", "input":
			call.Arguments = jsonText(value)
		}
	}
	return call
}

func (openAIChat) DecodeAnswer(body []byte) (*event.Answer, bool) {
	var d draft
	for frame := range frames(body) {
		if isDone(frame) {
			d.close()
		}
		for key, value := range members(frame) {
			switch key {
			case "id":
				d.ID = cmp.Or(d.ID, value.Str)
			case "usage":
				d.count(value.Get("prompt_tokens").Int(), value.Get("completion_tokens").Int())
			case "error":
				if value.IsObject() || value.Str != "" {
					d.end(event.FinishError)
				}
			case "choices":
				for choice := range elements(value) {
					if choice.Get("index").Int() == 0 {
						d.chatChoice(choice)
					}
				}
			}
		}
	}
	return d.answer()
}

func (d *draft) chatChoice(choice gjson.Result) {
	var delta, message gjson.Result
	d.seen = true
	for key, value := range members(choice) {
		switch key {
		case "delta":
			delta = value
		case "message":
			message = value
		case "finish_reason":
			if value.Str != "" {
				d.end(finishOf(value.Str))
			}
		}
	}
	if delta.IsObject() || !message.IsObject() {
		d.chatContent(delta, false)
		return
	}
	d.chatContent(message, true)
	d.close()
}

func (d *draft) chatContent(content gjson.Result, whole bool) {
	for key, value := range members(content) {
		switch key {
		case "content", "refusal":
			d.say(textOf(value))
		case "function_call":
			if value.IsObject() {
				d.chatCall(value, whole)
			}
		case "tool_calls":
			for call := range elements(value) {
				d.chatCall(call, whole)
			}
		}
	}
}

// chatCall takes in a call or a delta. Some gateways repeat the id and name in
// every delta, and some give every call the same index, or none.
func (d *draft) chatCall(item gjson.Result, whole bool) {
	call, index := chatCall(item), item.Get("index").Int()
	at, known := d.positions[index]
	if whole || !known || call.Name != "" && d.Calls[at].Name != "" &&
		(call.ID != "" && call.ID != d.Calls[at].ID || call.Name != d.Calls[at].Name) {
		d.begin(index, event.ToolCall{ID: call.ID, Name: call.Name})
	} else {
		begun := &d.Calls[at]
		begun.ID, begun.Name = cmp.Or(begun.ID, call.ID), cmp.Or(begun.Name, call.Name)
	}
	d.argue(index, call.Arguments)
}
