package wire

import (
	"cmp"
	"net/http"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

func (interactions) EncodeAnswer(request *Request, answer *event.Answer) (Response, error) {
	// It has no status for a filtered answer, and sends no call that it cannot parse.
	if answer.Finish == event.FinishFiltered || isCut(answer) && !request.Stream {
		return Response{}, ErrInexpressible
	}
	w := newWriter(request, answer)
	if request.Stream {
		w.interactionStream(request, answer)
		return w.response(http.StatusOK, true), nil
	}
	answer, malformed := withoutBrokenCalls(answer)
	if malformed {
		return Response{}, ErrInexpressible
	}
	w.interaction(request, answer)
	w.put(`,"steps":[`)
	for thought, hosted := range preamble(answer) {
		if thought == nil {
			w.element("$", hosted)
			continue
		}
		w.element(`{"type":"thought","signature":$`, thought.Signature)
		if thought.Text != "" {
			w.put(`,"summary":[{"type":"text","text":$}]`, thought.Text)
		}
		w.put("}")
	}
	if answer.Text != "" {
		w.element(`{"type":"model_output","content":[{"type":"text","text":$}]}`, answer.Text)
	}
	for _, call := range answer.Calls {
		w.element(`{"type":"function_call","id":$,"name":$,"arguments":$}`, call.ID, call.Name, raw(call.Arguments))
	}
	w.send("]}")
	return w.response(http.StatusOK, false), nil
}

// interaction writes the finished resource but for its steps, and leaves it open.
func (w *writer) interaction(request *Request, answer *event.Answer) {
	status := "completed"
	switch {
	case answer.Finish == event.FinishLength:
		status = "incomplete"
	case answer.Finish == event.FinishPaused:
		status = "requires_continuation"
	case len(answer.Calls) > 0:
		status = "requires_action"
	}
	date := time.Unix(created, 0).UTC().Format(time.RFC3339)
	w.put(`{"id":$,"object":"interaction","model":$,"status":$,"created":$,"updated":$,`+
		`"usage":{"total_input_tokens":$,"total_output_tokens":$,"total_tokens":$}`,
		answer.ID, request.Model, status, date, date, answer.Input, answer.Output, answer.Input+answer.Output)
}

func (w *writer) interactionStream(request *Request, answer *event.Answer) {
	open := func(kind string) { w.put("event: $\ndata: {\"event_type\":$,", raw(kind), kind) }
	emit := func(kind, template string, values ...any) {
		open(kind)
		w.send(template+"}\n\n", values...)
	}
	emit("interaction.created", `"interaction":{"id":$,"object":"interaction","model":$,"status":"in_progress"}`,
		answer.ID, request.Model)
	index := -1
	nextStep := func() int {
		if index >= 0 {
			emit("step.stop", `"index":$`, index)
		}
		index++
		return index
	}
	deltas := func(template, text string) {
		for piece := range pieces(text) {
			emit("step.delta", `"index":$,"delta":`+template, index, piece)
		}
	}
	for thought, hosted := range preamble(answer) {
		if thought == nil {
			emit("step.start", `"index":$,"step":$`, nextStep(), hosted)
			continue
		}
		emit("step.start", `"index":$,"step":{"type":"thought"}`, nextStep())
		deltas(`{"type":"thought_summary","content":{"type":"text","text":$}}`, thought.Text)
		emit("step.delta", `"index":$,"delta":{"type":"thought_signature","signature":$}`, index, thought.Signature)
	}
	if answer.Text != "" {
		emit("step.start", `"index":$,"step":{"type":"model_output"}`, nextStep())
		deltas(`{"type":"text","text":$}`, answer.Text)
	}
	for _, call := range answer.Calls {
		emit("step.start", `"index":$,"step":{"type":"function_call","id":$,"name":$,"arguments":{}}`,
			nextStep(), call.ID, call.Name)
		deltas(`{"type":"arguments_delta","arguments":$}`, call.Arguments)
	}
	if answer.Finish == event.FinishError {
		e := interactionsError(Overloaded)
		emit("error", `"error":{"code":$,"message":$}`, e.code, e.message)
	}
	if isCut(answer) {
		return
	}
	nextStep()
	open("interaction.completed")
	w.put(`"interaction":`)
	w.interaction(request, answer)
	w.send("}}\n\n")
	w.send("event: done\ndata: " + done + "\n\n")
}

func (interactions) EncodeFailure(_ *Request, failure Failure) Response {
	return interactionsFailure(interactionsError(failure.problem()), failure)
}

func interactionsFailure(e providerError, failure Failure) Response {
	var w writer
	w.send(`{"error":{"code":$,"message":$}}`, e.code, failure.prose(e.message))
	return w.failed(cmp.Or(failure.Status, e.status), failure)
}

// interactionsError has the older API's statuses and words, under codes of its own.
func interactionsError(problem Problem) providerError {
	e := geminiError(problem)
	switch problem {
	case RateLimited:
		e.code = "rate_limit_exceeded"
	case QuotaExhausted:
		e.code = "quota_exceeded"
	case Overloaded:
		e.code = "service_unavailable"
	case ContextOverflow, BadRequest:
		e.code = "invalid_request"
	case Unauthorized:
		e.code = "authentication"
	default:
		e.code = "api_error"
	}
	return e
}

func (c interactions) refuse(request *Request, flaw event.Flaw) (Response, bool) {
	if flaw.Code == event.CodeResponseNotStored {
		return interactionNotFound(), true
	}
	return c.EncodeFailure(request, Failure{Problem: BadRequest}), flaw.Code != event.CodeResultRepeated
}
