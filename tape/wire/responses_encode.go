package wire

import (
	"net/http"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

func (c responses) EncodeAnswer(request *Request, answer *event.Answer) (Response, error) {
	if isCut(answer) && !request.Stream || UnknownItem(c.Name(), answer) != "" {
		return Response{}, ErrInexpressible
	}
	w := newResponsesWriter(request, answer)
	// A built-in tool's call that was cut short is not sent at all.
	whole := len(w.parts)
	w.parts = slices.DeleteFunc(w.parts, func(p part) bool {
		if p.call == nil {
			return false
		}
		kind, _ := kindOf(p.call)
		return !kind.fits(p.call.Arguments)
	})
	if len(w.parts) < whole && answer.Finish == event.FinishStop {
		return Response{}, ErrInexpressible
	}
	if w.lastIsWhole = len(w.parts) < whole || answer.Finish == event.FinishStop; !request.Stream {
		return w.document(w.status()), nil
	}
	w.stream()
	w.chunks = w.chunks[min(request.skip, len(w.chunks)):]
	return w.response(http.StatusOK, true), nil
}

type responsesWriter struct {
	*writer
	request     *Request
	answer      *event.Answer
	parts       []part
	lastIsWhole bool
}

func newResponsesWriter(request *Request, answer *event.Answer) *responsesWriter {
	return &responsesWriter{
		writer: newWriter(request, answer), request: request, answer: answer, parts: layOut(answer, answer.Items),
	}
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

// partStatus is the status of an item. Only the last can be incomplete.
func (w *responsesWriter) partStatus(index int) string {
	if index == len(w.parts)-1 && !w.lastIsWhole {
		return "incomplete"
	}
	return "completed"
}

// document is a reply that has only the response object.
func (w *responsesWriter) document(status string) Response {
	w.state(status)
	w.send("")
	return w.response(http.StatusOK, false)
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
	w.put(`{"id":$,"object":"response","created_at":$,"status":$,"error":$,"incomplete_details":$,"model":$,`,
		answer.ID, created, status, failure, details, w.request.Model)
	if w.request.Background {
		w.put(`"background":true,`)
	}
	if w.request.Previous != "" {
		w.put(`"previous_response_id":$,`, w.request.Previous)
	}
	if w.request.conversation != "" {
		w.put(`"conversation":{"id":$},`, w.request.conversation)
	}
	w.put(`"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"output":[`)
	if status != "completed" && status != "incomplete" {
		w.put(`],"usage":null}`)
		return
	}
	for i, p := range w.parts {
		w.element("")
		w.putPart(p, answer.Text, w.partStatus(i))
	}
	w.put(`],"usage":{"input_tokens":$,"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},`+
		`"output_tokens":$,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":$}}`,
		answer.Input, answer.Output, answer.Input+answer.Output)
}

func (responses) EncodeFailure(_ *Request, failure Failure) Response {
	return openAIFailure(failure, "input")
}
