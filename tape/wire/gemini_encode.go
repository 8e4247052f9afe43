package wire

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

func (gemini) EncodeAnswer(request *Request, answer *event.Answer) (Response, error) {
	if isCut(answer) && !request.Stream || !argumentsAreObjects(answer) {
		return Response{}, ErrInexpressible
	}
	w := newWriter(request, answer)
	var before, between, after, end raw
	texts := []string{answer.Text}
	if request.Stream && answer.Text != "" {
		texts = slices.Collect(pieces(answer.Text))
	}
	if request.array {
		before, between, end = "[", ",\r\n", "]"
	} else if request.Stream {
		before, between, after = "data: ", "data: ", "\r\n\r\n"
	}
	// The calls and the finish travel with the last of the text.
	last := len(texts) - 1
	for _, text := range texts[:last] {
		w.put("$", before)
		w.geminiChunk(request, &event.Answer{ID: answer.ID, Text: text, Input: answer.Input})
		w.send("$", after)
		before = between
	}
	rest := *answer
	rest.Text = texts[last]
	w.put("$", before)
	w.geminiChunk(request, &rest)
	switch answer.Finish {
	case event.Unfinished:
		end = ""
	case event.FinishError:
		w.send("$", after)
		w.put("$", between)
		w.geminiFailure(Failure{Problem: Overloaded})
	}
	w.send("$$", after, end)
	return w.response(http.StatusOK, request.Stream && !request.array), nil
}

func (w *writer) geminiChunk(request *Request, answer *event.Answer) {
	w.put(`{"candidates":[{"content":{"parts":[`)
	if answer.Text != "" || len(answer.Calls) == 0 {
		w.element(`{"text":$}`, answer.Text)
	}
	for _, call := range answer.Calls {
		w.element(`{"functionCall":{"name":$,"args":$`, call.Name, compact(call.Arguments))
		if call.ID != "" {
			w.put(`,"id":$`, call.ID)
		}
		w.put(`}}`)
	}
	w.put(`],"role":"model"}`)
	switch answer.Finish {
	case event.FinishStop:
		w.put(`,"finishReason":"STOP"`)
	case event.FinishLength:
		w.put(`,"finishReason":"MAX_TOKENS"`)
	case event.FinishFiltered:
		w.put(`,"finishReason":"SAFETY"`)
	}
	w.put(`,"index":0}],"usageMetadata":{"promptTokenCount":$,"candidatesTokenCount":$,`+
		`"totalTokenCount":$},"modelVersion":$,"responseId":$}`,
		answer.Input, answer.Output, answer.Input+answer.Output, request.Model, answer.ID)
}

func (gemini) EncodeFailure(request *Request, failure Failure) Response {
	var w writer
	var before, after raw
	if request != nil && request.array {
		before, after = "[", "]"
	}
	w.put("$", before)
	status := w.geminiFailure(failure)
	w.send("$", after)
	return w.failed(status, failure)
}

func (w *writer) geminiFailure(failure Failure) (status int) {
	e := geminiError(failure.problem())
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
