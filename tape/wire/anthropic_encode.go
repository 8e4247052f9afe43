package wire

import (
	"cmp"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

const anthropicHead = `{"id":$,"type":"message","role":"assistant","model":$,"content":[`

func (anthropic) EncodeAnswer(request *Request, answer *event.Answer) (Response, error) {
	w := newWriter(request, answer)
	if request.Stream {
		w.anthropicStream(request, answer)
		return w.response(http.StatusOK, true), nil
	}
	if isCut(answer) || !argumentsAreObjects(answer) {
		return Response{}, ErrInexpressible
	}
	w.put(anthropicHead, answer.ID, request.Model)
	if answer.Text != "" {
		w.element(`{"type":"text","text":$}`, answer.Text)
	}
	for _, call := range answer.Calls {
		w.element(`{"type":"tool_use","id":$,"name":$,"input":$}`, call.ID, call.Name, raw(call.Arguments))
	}
	w.send(`],"stop_reason":$,"stop_sequence":null,"usage":{"input_tokens":$,"output_tokens":$}}`,
		anthropicFinish(answer), answer.Input, answer.Output)
	return w.response(http.StatusOK, false), nil
}

func (w *writer) anthropicStream(request *Request, answer *event.Answer) {
	emit := func(kind, template string, values ...any) {
		w.open(kind)
		w.put(template, values...)
		w.send("}\n\n")
	}
	emit("message_start", `,"message":`+anthropicHead+`],"stop_reason":null,"stop_sequence":null,`+
		`"usage":{"input_tokens":$,"output_tokens":0}}`,
		answer.ID, request.Model, answer.Input)
	index := -1
	stopBlock := func() {
		if index >= 0 {
			emit("content_block_stop", `,"index":$`, index)
		}
	}
	if answer.Text != "" {
		index++
		emit("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
		for piece := range pieces(answer.Text) {
			emit("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":$}`, piece)
		}
	}
	for _, call := range answer.Calls {
		stopBlock()
		index++
		emit("content_block_start", `,"index":$,"content_block":{"type":"tool_use","id":$,"name":$,"input":{}}`,
			index, call.ID, call.Name)
		for piece := range pieces(call.Arguments) {
			emit("content_block_delta", `,"index":$,"delta":{"type":"input_json_delta","partial_json":$}`, index, piece)
		}
	}
	if answer.Finish == event.FinishError {
		emit("error", `,"error":{"type":"overloaded_error","message":"Overloaded"}`)
	}
	if isCut(answer) {
		return
	}
	stopBlock()
	emit("message_delta", `,"delta":{"stop_reason":$,"stop_sequence":null},"usage":{"output_tokens":$}`,
		anthropicFinish(answer), answer.Output)
	emit("message_stop", "")
}

func anthropicFinish(answer *event.Answer) string {
	switch {
	case answer.Finish == event.FinishLength:
		return "max_tokens"
	case answer.Finish == event.FinishFiltered:
		return "refusal"
	case len(answer.Calls) > 0:
		return "tool_use"
	}
	return "end_turn"
}

func (anthropic) EncodeFailure(_ *Request, failure Failure) Response {
	e := anthropicError(failure.problem())
	var w writer
	w.put(`{"type":"error","error":{"type":$,"message":$`, e.kind, failure.prose(e.message))
	if e.code != "" {
		w.put(`,"details":{"error_code":$}`, e.code)
	}
	w.send(`},"request_id":null}`)
	return w.failed(cmp.Or(failure.Status, e.status), failure)
}

func anthropicError(problem Problem) providerError {
	switch problem {
	case RateLimited:
		return providerError{
			429, "rate_limit_error", "", "This request would exceed the rate limit for your organization.",
		}
	case QuotaExhausted:
		return providerError{
			429, "rate_limit_error", "enforced_spend_limit_reached", "You have reached your API usage limits.",
		}
	case Overloaded:
		return providerError{529, "overloaded_error", "", "Overloaded"}
	case ContextOverflow:
		return providerError{400, "invalid_request_error", "", "prompt is too long: 204800 tokens > 200000 maximum"}
	case Unauthorized:
		return providerError{401, "authentication_error", "", "invalid x-api-key"}
	case BadRequest:
		return providerError{400, "invalid_request_error", "", "messages: Input is not valid."}
	default:
		return providerError{500, "api_error", "", "Internal server error"}
	}
}
