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
			var order chatOrder
			for message := range elements(value) {
				request.addChatMessage(message, &order)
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

func (r *Request) addChatMessage(item gjson.Result, order *chatOrder) {
	var role, id, name string
	var hasContent, listsCalls bool
	message := Message{Role: User}
	for key, value := range members(item) {
		switch key {
		case "role":
			role = value.Str
		case "content":
			message.Text, hasContent = textOf(value), hasContent || value.Type != gjson.Null
		case "refusal", "audio":
			hasContent = hasContent || value.Type != gjson.Null
		case "tool_call_id":
			id = value.Str
		case "name":
			name = value.Str
		case "tool_calls":
			listsCalls = value.IsArray()
			for call := range elements(value) {
				message.Calls = append(message.Calls, chatCall(call))
			}
		case "function_call":
			if value.IsObject() {
				message.Calls = append(message.Calls, chatCall(value))
			}
		}
	}
	if role == "assistant" && len(message.Calls) == 0 && (listsCalls || !hasContent) {
		r.breaks(event.CodeMessageEmpty, "", order.at)
	}
	order.check(r, role, id, message.Calls)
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

const (
	chatCustom = "custom" // the type of a call that takes free text
	// chatOlderCall is the form of a function_call, which came before tool calls and has no id.
	chatOlderCall = `{"type":"older_function_call"}`
)

// chatCall reads a tool call, or a delta of one.
func chatCall(item gjson.Result) (call event.ToolCall) {
	function := item // the older function_call has no wrapper
	for key, value := range members(item) {
		if key == "id" {
			call.ID = value.Str
		} else if (key == "function" || key == "custom") && value.IsObject() {
			if function = value; key == chatCustom {
				call.Form = `{"type":"custom"}`
			}
		} else if key == "extra_content" && value.IsObject() { // Gemini puts its signature here
			call.Form = `{"type":"function","extra_content":` + string(compact(value.Raw)) + `}`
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
		case "reasoning", "reasoning_content", "reasoning_details":
			d.chatReasoning(key, value, whole)
		case "function_call":
			if value.IsObject() {
				d.chatCall(value, whole)
				d.Calls[len(d.Calls)-1].Form = chatOlderCall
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
		d.begin(index, event.ToolCall{ID: call.ID, Name: call.Name, Form: call.Form})
	} else {
		begun := &d.Calls[at]
		begun.ID, begun.Name = cmp.Or(begun.ID, call.ID), cmp.Or(begun.Name, call.Name)
		begun.Form = cmp.Or(begun.Form, call.Form)
	}
	d.argue(index, call.Arguments)
}
