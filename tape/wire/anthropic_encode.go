package wire

import (
	"cmp"
	"iter"
	"net/http"
	"strconv"

	"github.com/mishap-dev/mishap/tape/event"
)

const anthropicHead = `{"id":$,"type":"message","role":"assistant","model":$,"content":[`

func (anthropic) EncodeAnswer(request *Request, answer *event.Answer) (Response, error) {
	w := newWriter(request, answer)
	if request.Stream {
		anthropicStream(request, answer, func(kind, template string, values ...any) {
			w.open(kind)
			w.put(template, values...)
			w.send("}\n\n")
		})
		return w.response(http.StatusOK, true), nil
	}
	answer, ok := withParsedArguments(answer)
	if !ok {
		return Response{}, ErrInexpressible
	}
	w.put(anthropicHead, answer.ID, request.Model)
	for thought, hosted := range preamble(answer) {
		switch {
		case thought == nil:
			w.element("$", hosted)
		case thought.Redacted:
			w.element(`{"type":"redacted_thinking","data":$}`, thought.Signature)
		default:
			w.element(`{"type":"thinking","thinking":$,"signature":$}`, thought.Text, thought.Signature)
		}
	}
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

// preamble ranges over what comes before an answer's text: each is a thought, or else a hosted tool's block.
func preamble(answer *event.Answer) iter.Seq2[*event.Thought, raw] {
	return func(yield func(*event.Thought, raw) bool) {
		thoughts, hosted := answer.Reasoning, answer.Hosted
		for i := 0; i < len(thoughts) || len(hosted) > 0; {
			var more bool
			if len(hosted) > 0 && (hosted[0].After <= i || i == len(thoughts)) {
				more, hosted = yield(nil, compact(hosted[0].Item)), hosted[1:]
			} else {
				more = yield(&thoughts[i], "")
				i++
			}
			if !more {
				return
			}
		}
	}
}

// anthropicStream emits each event's type, and the members that follow it.
func anthropicStream(request *Request, answer *event.Answer, emit func(kind, template string, values ...any)) {
	emit("message_start", `,"message":`+anthropicHead+`],"stop_reason":null,"stop_sequence":null,`+
		`"usage":{"input_tokens":$,"output_tokens":0}}`,
		answer.ID, request.Model, answer.Input)
	index := -1
	stopBlock := func() {
		if index >= 0 {
			emit("content_block_stop", `,"index":$`, index)
		}
	}
	nextBlock := func() int {
		stopBlock()
		index++
		return index
	}
	deltas := func(template, text string) {
		for piece := range pieces(text) {
			emit("content_block_delta", template, index, piece)
		}
	}
	const start = `,"index":$,"content_block":`
	for thought, hosted := range preamble(answer) {
		switch {
		case thought == nil:
			emit("content_block_start", start+"$", nextBlock(), hosted)
		case thought.Redacted:
			emit("content_block_start", start+`{"type":"redacted_thinking","data":$}`, nextBlock(), thought.Signature)
		default:
			emit("content_block_start", start+`{"type":"thinking","thinking":"","signature":""}`, nextBlock())
			deltas(`,"index":$,"delta":{"type":"thinking_delta","thinking":$}`, thought.Text)
			emit("content_block_delta", `,"index":$,"delta":{"type":"signature_delta","signature":$}`,
				index, thought.Signature)
		}
	}
	if answer.Text != "" {
		emit("content_block_start", start+`{"type":"text","text":""}`, nextBlock())
		deltas(`,"index":$,"delta":{"type":"text_delta","text":$}`, answer.Text)
	}
	for _, call := range answer.Calls {
		emit("content_block_start", start+`{"type":"tool_use","id":$,"name":$,"input":{}}`,
			nextBlock(), call.ID, call.Name)
		deltas(`,"index":$,"delta":{"type":"input_json_delta","partial_json":$}`, call.Arguments)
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
	case answer.Finish == event.FinishPaused:
		return "pause_turn"
	case len(answer.Calls) > 0:
		return "tool_use"
	}
	return "end_turn"
}

func (anthropic) EncodeFailure(_ *Request, failure Failure) Response {
	return anthropicFailure(anthropicError(failure.problem()), failure)
}

func anthropicFailure(e providerError, failure Failure) Response {
	var w writer
	w.put(`{"type":"error","error":{"type":$,"message":$`, e.kind, failure.prose(e.message))
	if e.code != "" {
		w.put(`,"details":{"error_code":$}`, e.code)
	}
	w.send(`},"request_id":null}`)
	response := w.failed(cmp.Or(failure.Status, e.status), failure)
	if status := response.Status; failure.Problem != QuotaExhausted {
		passes := status >= 500 || status == 429 || status == 408 || status == 409
		response.Header.Set(shouldRetryHeader, strconv.FormatBool(passes))
	}
	return response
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
