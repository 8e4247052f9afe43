package wire

import (
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// EncodeRequest writes the body of a call to the model.
func (openAIChat) EncodeRequest(request *Request) []byte {
	w := writer{buffer: make([]byte, 0, request.roughSize())}
	w.put(`{"model":$`, request.Model)
	if request.Stream {
		w.put(`,"stream":true,"stream_options":{"include_usage":true}`)
	}
	if len(request.Tools) > 0 {
		w.put(`,"tools":[`)
		for _, tool := range request.Tools {
			w.element(`{"type":"function","function":{"name":$`, tool.Name)
			if tool.Description != "" {
				w.put(`,"description":$`, tool.Description)
			}
			if tool.Schema != "" {
				w.put(`,"parameters":$`, raw(tool.Schema))
			}
			w.put(`}}`)
		}
		w.put(`]`)
	}
	w.put(`,"messages":[`)
	if request.System != "" {
		w.element(`{"role":"system","content":$}`, request.System)
	}
	for _, message := range request.Messages {
		for _, result := range message.Results {
			w.element(`{"role":"tool","tool_call_id":$`, result.ID)
			if result.ID == "" {
				w.put(`,"name":$`, result.Name)
			}
			w.put(`,"content":$}`, result.Content)
		}
		if message.Role == Assistant {
			w.element(`{`)
			w.chatAssistant(message.Text, message.Calls)
			w.put(`}`)
		} else if message.Text != "" || len(message.Results) == 0 {
			w.element(`{"role":"user","content":$}`, message.Text)
		}
	}
	w.put(`]}`)
	return w.buffer
}

// roughSize is a little more than a request usually takes as JSON.
func (r *Request) roughSize() int {
	const frame = 96
	size := 2*frame + len(r.System)
	for _, tool := range r.Tools {
		size += frame + len(tool.Description) + len(tool.Schema)
	}
	for _, message := range r.Messages {
		size += frame/2 + len(message.Text)
		for _, call := range message.Calls {
			size += frame + len(call.ID) + len(call.Arguments)*5/4
		}
		for _, result := range message.Results {
			size += frame/2 + len(result.ID) + len(result.Content)*5/4
		}
	}
	return size
}

func (w *writer) chatAssistant(text string, calls []event.ToolCall) {
	if text == "" && len(calls) > 0 {
		w.put(`"role":"assistant","content":null`)
	} else {
		w.put(`"role":"assistant","content":$`, text)
	}
	if isOlderCall(calls) {
		w.put(`,"function_call":{"name":$,"arguments":$}`, calls[0].Name, calls[0].Arguments)
	} else if len(calls) > 0 {
		w.put(`,"tool_calls":[`)
		for i := range calls {
			w.element(`{`)
			w.chatCall(&calls[i], calls[i].Arguments)
		}
		w.put(`]`)
	}
}

func isOlderCall(calls []event.ToolCall) bool {
	return len(calls) == 1 && calls[0].Form == chatOlderCall
}

// chatWords names a call's type, and the member that has its arguments.
func chatWords(call *event.ToolCall) (kind, member raw) {
	if call.Form != "" && gjson.Get(call.Form, "type").Str == chatCustom {
		return chatCustom, "input"
	}
	return "function", "arguments"
}

// chatCall writes the members of a tool call, and ends its object.
func (w *writer) chatCall(call *event.ToolCall, arguments string) {
	kind, member := chatWords(call)
	w.put(`"id":$,"type":"$","$":{"name":$,"$":$}`, call.ID, kind, kind, call.Name, member, arguments)
	if extra := gjson.Get(call.Form, "extra_content"); extra.Exists() {
		w.put(`,"extra_content":$`, raw(extra.Raw))
	}
	w.put(`}`)
}

func (openAIChat) EncodeAnswer(request *Request, answer *event.Answer) (Response, error) {
	if isCut(answer) && !request.Stream {
		return Response{}, ErrInexpressible
	}
	w := newWriter(request, answer)
	if request.Stream {
		w.chatStream(request, answer)
	} else {
		w.put(`{"id":$,"object":"chat.completion","created":$,"model":$,"choices":[{"index":0,"message":{`,
			answer.ID, created, request.Model)
		w.chatAssistant(answer.Text, answer.Calls)
		w.chatReasoning(answer.Reasoning)
		w.put(`,"refusal":null},"logprobs":null,"finish_reason":$}],`, chatFinish(answer))
		w.chatUsage(answer)
		w.send(`}`)
	}
	return w.response(http.StatusOK, request.Stream), nil
}

func (w *writer) chatStream(request *Request, answer *event.Answer) {
	w.put(`data: {"id":$,"object":"chat.completion.chunk","created":$,"model":$,"choices":[`,
		answer.ID, created, request.Model)
	head := raw(w.buffer)
	w.buffer = w.buffer[:0]
	delta := func(template string, values ...any) {
		w.put(`${"index":0,"delta":`, head)
		w.put(template, values...)
		w.send(`,"finish_reason":null}]}` + "\n\n")
	}
	if answer.Text == "" && len(answer.Calls) > 0 {
		delta(`{"role":"assistant","content":null}`)
	} else {
		delta(`{"role":"assistant","content":""}`)
	}
	for i := range answer.Reasoning {
		var thought writer
		if thought.chatReasoning(answer.Reasoning[i : i+1]); thought.buffer != nil {
			delta(`{"role":"assistant"$}`, raw(thought.buffer))
		}
	}
	for piece := range pieces(answer.Text) {
		delta(`{"content":$}`, piece)
	}
	for i := range answer.Calls {
		call := &answer.Calls[i]
		if isOlderCall(answer.Calls) {
			delta(`{"function_call":{"name":$,"arguments":""}}`, call.Name)
			for piece := range pieces(call.Arguments) {
				delta(`{"function_call":{"arguments":$}}`, piece)
			}
			break
		}
		w.put(`${"index":0,"delta":{"tool_calls":[{"index":$,`, head, i)
		w.chatCall(call, "")
		w.send(`]},"finish_reason":null}]}` + "\n\n")
		kind, member := chatWords(call)
		for piece := range pieces(call.Arguments) {
			delta(`{"tool_calls":[{"index":$,"$":{"$":$}}]}`, i, kind, member, piece)
		}
	}
	if answer.Finish == event.FinishError {
		w.send(`data: {"error":{"message":$,"type":"server_error","param":null,"code":null}}`+"\n\n", openAIServerError)
	}
	if isCut(answer) {
		return
	}
	w.send(`${"index":0,"delta":{},"finish_reason":$}]}`+"\n\n", head, chatFinish(answer))
	if request.usage {
		w.put(`$],`, head)
		w.chatUsage(answer)
		w.send("}\n\n")
	}
	w.send("data: " + done + "\n\n")
}

func (w *writer) chatUsage(answer *event.Answer) {
	w.put(`"usage":{"prompt_tokens":$,"completion_tokens":$,"total_tokens":$}`, answer.Input,
		answer.Output, answer.Input+answer.Output)
}

func chatFinish(answer *event.Answer) string {
	switch {
	case answer.Finish == event.FinishLength:
		return "length"
	case answer.Finish == event.FinishFiltered:
		return "content_filter"
	case isOlderCall(answer.Calls):
		return "function_call"
	case len(answer.Calls) > 0:
		return "tool_calls"
	}
	return "stop"
}

func (openAIChat) EncodeFailure(_ *Request, failure Failure) Response {
	return openAIFailure(failure, "messages")
}
