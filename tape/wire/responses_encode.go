package wire

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

const (
	textPart     = `{"type":"output_text","text":$,"annotations":[],"logprobs":[]}`
	textItemHead = `{"id":$,"type":"message","status":$,"role":"assistant","content":[`
	textItem     = textItemHead + textPart + `]}`
	callItem     = `{"id":$,"type":"function_call","status":$,"call_id":$,"name":$,"arguments":$}`
)

func (responses) EncodeAnswer(request *Request, answer *event.Answer) (Response, error) {
	if isCut(answer) && !request.Stream {
		return Response{}, ErrInexpressible
	}
	w := responsesWriter{writer: newWriter(request, answer), request: request, answer: answer}
	if request.Stream {
		w.stream()
	} else {
		w.state(w.status())
		w.send("")
	}
	return w.response(http.StatusOK, request.Stream), nil
}

type responsesWriter struct {
	*writer
	request *Request
	answer  *event.Answer
}

func (w *responsesWriter) status() string {
	switch w.answer.Finish {
	case event.FinishStop:
		return "completed"
	case event.FinishError:
		return "failed"
	default:
		return "incomplete"
	}
}

// hasText is also true of an empty answer, which is a message with no text.
func (w *responsesWriter) hasText() bool { return w.answer.Text != "" || len(w.answer.Calls) == 0 }

// itemStatus is that of a call, or of the text for -1. Only the last item can be incomplete.
func (w *responsesWriter) itemStatus(call int) string {
	if call == len(w.answer.Calls)-1 && w.answer.Finish != event.FinishStop {
		return "incomplete"
	}
	return "completed"
}

// state writes the response object.
func (w *responsesWriter) state(status string) {
	answer := w.answer
	failure, details := raw("null"), raw("null")
	switch {
	case status == "failed":
		failure = `{"code":"server_error","message":"` + openAIServerError + `"}`
	case status == "incomplete" && answer.Finish == event.FinishFiltered:
		details = `{"reason":"content_filter"}`
	case status == "incomplete":
		details = `{"reason":"max_output_tokens"}`
	}
	w.put(`{"id":$,"object":"response","created_at":$,"status":$,"error":$,"incomplete_details":$,"model":$,`+
		`"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"output":[`,
		answer.ID, created, status, failure, details, w.request.Model)
	if status == "in_progress" || status == "failed" {
		w.put(`],"usage":null}`)
		return
	}
	if w.hasText() {
		w.element(textItem, textItemID(answer.ID), w.itemStatus(-1), answer.Text)
	}
	for i, call := range answer.Calls {
		w.element(callItem, callItemID(call.ID), w.itemStatus(i), call.ID, call.Name, call.Arguments)
	}
	w.put(`],"usage":{"input_tokens":$,"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},`+
		`"output_tokens":$,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":$}}`,
		answer.Input, answer.Output, answer.Input+answer.Output)
}

func (w *responsesWriter) emit(kind, template string, values ...any) {
	w.open(kind)
	w.put(template, values...)
	w.endEvent()
}

func (w *responsesWriter) emitState(kind, status string) {
	w.open(kind)
	w.put(`,"response":`)
	w.state(status)
	w.endEvent()
}

func (w *responsesWriter) endEvent() { w.send(`,"sequence_number":$}`+"\n\n", len(w.chunks)) }

func (w *responsesWriter) stream() {
	w.emitState("response.created", "in_progress")
	w.emitState("response.in_progress", "in_progress")
	first := 0
	if w.hasText() {
		w.streamText()
		first++
	}
	for i := range w.answer.Calls {
		w.streamCall(first+i, i)
	}
	if w.answer.Finish == event.FinishError {
		// The reference has the error's members at the top; the service, and so its clients, nest them.
		w.emit("error", `,"code":"server_error","message":$,"param":null,`+
			`"error":{"type":"server_error","code":"server_error","message":$,"param":null}`,
			openAIServerError, openAIServerError)
	}
	if w.answer.Finish != event.Unfinished {
		w.emitState("response."+w.status(), w.status())
	}
}

func (w *responsesWriter) streamText() {
	const place = `,"item_id":$,"output_index":0,"content_index":0`
	id, text := textItemID(w.answer.ID), w.answer.Text
	w.emit("response.output_item.added", `,"output_index":0,"item":`+textItemHead+`]}`, id, "in_progress")
	w.emit("response.content_part.added", place+`,"part":`+textPart, id, "")
	for piece := range pieces(text) {
		w.emit("response.output_text.delta", place+`,"delta":$,"logprobs":[]`, id, piece)
	}
	if isCut(w.answer) && len(w.answer.Calls) == 0 {
		return
	}
	w.emit("response.output_text.done", place+`,"text":$,"logprobs":[]`, id, text)
	w.emit("response.content_part.done", place+`,"part":`+textPart, id, text)
	w.emit("response.output_item.done", `,"output_index":0,"item":`+textItem, id, w.itemStatus(-1), text)
}

func (w *responsesWriter) streamCall(index, i int) {
	call := w.answer.Calls[i]
	id := callItemID(call.ID)
	w.emit("response.output_item.added", `,"output_index":$,"item":`+callItem, index, id,
		"in_progress", call.ID, call.Name, "")
	for piece := range pieces(call.Arguments) {
		w.emit("response.function_call_arguments.delta", `,"item_id":$,"output_index":$,"delta":$`, id, index, piece)
	}
	if isCut(w.answer) && i == len(w.answer.Calls)-1 {
		return
	}
	w.emit("response.function_call_arguments.done", `,"item_id":$,"output_index":$,"name":$,"arguments":$`,
		id, index, call.Name, call.Arguments)
	w.emit("response.output_item.done", `,"output_index":$,"item":`+callItem, index, id,
		w.itemStatus(i), call.ID, call.Name, call.Arguments)
}

func (responses) EncodeFailure(_ *Request, failure Failure) Response {
	return openAIFailure(failure, "input")
}
