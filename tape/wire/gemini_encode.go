package wire

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

func (gemini) EncodeAnswer(request *Request, answer *event.Answer) (Response, error) {
	if isCut(answer) && (!request.Stream || !argumentsAreObjects(answer)) {
		return Response{}, ErrInexpressible
	}
	answer, malformed := withoutBrokenCalls(answer)
	w := newWriter(request, answer)
	var before, between, after, end raw
	if request.array {
		before, between, end = "[", ",\r\n", "]"
	} else if request.Stream {
		before, between, after = "data: ", "data: ", "\r\n\r\n"
	}
	last := geminiChunk{text: answer.Text, calls: answer.Calls, finish: geminiFinish(answer, malformed)}
	for _, thought := range answer.Reasoning {
		last.thought += thought.Text
		last.signature = cmp.Or(thought.Signature, last.signature)
	}
	send := func(chunk geminiChunk) {
		w.put("$", before)
		w.geminiChunk(request, &event.Answer{ID: answer.ID, Input: answer.Input}, chunk)
		w.send("$", after)
		before = between
	}
	if request.Stream && last.thought != "" {
		send(geminiChunk{thought: last.thought})
		last.thought = ""
	}
	// The calls, the signature and the finish travel with the last of the text.
	if texts := slices.Collect(pieces(last.text)); request.Stream && len(texts) > 0 {
		for _, text := range texts[:len(texts)-1] {
			send(geminiChunk{text: text})
		}
		last.text = texts[len(texts)-1]
	}
	w.put("$", before)
	w.geminiChunk(request, answer, last)
	switch answer.Finish {
	case event.Unfinished:
		end = ""
	case event.FinishError:
		w.send("$", after)
		if request.array {
			w.put("$", between)
		} else {
			after = "\n" // the error is plain JSON, outside any event, and older SDKs notice it in no other form
		}
		w.geminiFailure(geminiError(Overloaded), Failure{})
	}
	w.send("$$", after, end)
	return w.response(http.StatusOK, request.Stream && !request.array), nil
}

// A geminiChunk is what one response holds: a whole answer, or a piece of a stream.
type geminiChunk struct {
	thought, text, signature, finish string
	calls                            []event.ToolCall
}

func geminiFinish(answer *event.Answer, malformed bool) string {
	if malformed {
		return "MALFORMED_FUNCTION_CALL"
	}
	switch answer.Finish {
	case event.FinishStop:
		return "STOP"
	case event.FinishLength:
		return "MAX_TOKENS"
	case event.FinishFiltered:
		return "SAFETY"
	case event.FinishPaused:
		return "CONTINUATION"
	case event.FinishOther:
		return "OTHER"
	}
	return ""
}

// geminiChunk takes only the id and the token counts from the answer.
func (w *writer) geminiChunk(request *Request, answer *event.Answer, chunk geminiChunk) {
	closePart := func(signed bool) {
		if signed && chunk.signature != "" {
			w.put(`,"thoughtSignature":$`, chunk.signature)
		}
		w.put("}")
	}
	w.put(`{"candidates":[{"content":{"parts":[`)
	if chunk.thought != "" {
		w.element(`{"text":$,"thought":true}`, chunk.thought)
	}
	if chunk.text != "" || len(chunk.calls) == 0 && (chunk.thought == "" || chunk.signature != "") {
		w.element(`{"text":$`, chunk.text)
		closePart(len(chunk.calls) == 0)
	}
	for i, call := range chunk.calls {
		w.element(`{"functionCall":{"name":$,"args":$`, call.Name, compact(call.Arguments))
		if call.ID != "" {
			w.put(`,"id":$`, call.ID)
		}
		w.put("}")
		closePart(i == 0)
	}
	w.put(`],"role":"model"}`)
	if chunk.finish != "" {
		w.put(`,"finishReason":$`, chunk.finish)
	}
	w.put(`,"index":0}],"usageMetadata":{"promptTokenCount":$,"candidatesTokenCount":$,`+
		`"totalTokenCount":$},"modelVersion":$,"responseId":$}`,
		answer.Input, answer.Output, answer.Input+answer.Output, request.Model, answer.ID)
}

func (gemini) EncodeFailure(request *Request, failure Failure) Response {
	return geminiFailed(request, geminiError(failure.problem()), failure)
}

func geminiFailed(request *Request, e providerError, failure Failure) Response {
	if failure.Form != WaitNone {
		failure.Form = WaitBody // it never sends Retry-After, so its clients need not read that
	}
	var w writer
	var before, after raw
	if request != nil && request.array {
		before, after = "[", "]"
	}
	w.put("$", before)
	status := w.geminiFailure(e, failure)
	w.send("$", after)
	return w.failed(status, failure)
}

func (w *writer) geminiFailure(e providerError, failure Failure) (status int) {
	status = cmp.Or(failure.Status, e.status)
	w.put(`{"error":{"code":$,"message":$,"status":$,"details":[`, status, e.message, e.kind)
	if e.code != "" {
		w.element(`{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":$}]}`, e.code)
	}
	if failure.waitsInBody() {
		w.element(`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"$s"}`, failure.seconds())
	}
	w.put(`]}}`)
	return status
}

func geminiError(problem Problem) providerError {
	// Only the quota's id tells a minute's limit from a day's.
	const exceeded = "You exceeded your current quota, please check your plan and billing details."
	switch problem {
	case RateLimited:
		return providerError{429, "RESOURCE_EXHAUSTED", "GenerateRequestsPerMinutePerProjectPerModel", exceeded}
	case QuotaExhausted:
		return providerError{429, "RESOURCE_EXHAUSTED", "GenerateRequestsPerDayPerProjectPerModel", exceeded}
	case Overloaded:
		return providerError{503, "UNAVAILABLE", "", "The model is overloaded. Please try again later."}
	case ContextOverflow:
		return providerError{400, "INVALID_ARGUMENT", "",
			"The input token count (1100000) exceeds the maximum number of tokens allowed (1048576)."}
	case Unauthorized:
		return providerError{401, "UNAUTHENTICATED", "", "Request had invalid authentication credentials."}
	case BadRequest:
		return providerError{400, "INVALID_ARGUMENT", "", "Request contains an invalid argument."}
	default:
		return providerError{500, "INTERNAL", "", "An internal error has occurred."}
	}
}
