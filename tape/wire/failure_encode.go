package wire

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// A providerError is how one provider words one problem.
type providerError struct {
	status              int
	kind, code, message string
}

// problem is the failure's own, or else the one that its status suggests.
func (f Failure) problem() Problem {
	if f.Problem == "" && f.Status >= 400 && f.Status < 500 {
		return cmp.Or(problemOfStatus(f.Status), BadRequest)
	}
	return cmp.Or(f.Problem, problemOfStatus(f.Status), ServerError)
}

// seconds rounds the wait up: nobody is told to come back too early.
func (f Failure) seconds() int { return int((f.Wait + time.Second - 1) / time.Second) }

func (f Failure) waitsInBody() bool { return f.Form == WaitBody && f.Wait > 0 }

// prose adds a wait that belongs in the body to a message.
func (f Failure) prose(message string) string {
	if f.waitsInBody() {
		return message + " Please try again in " + strconv.Itoa(f.seconds()) + "s."
	}
	return message
}

// failed makes a reply of the error that was written.
func (w *writer) failed(status int, failure Failure) Response {
	response := w.response(status, false)
	switch {
	case failure.Wait <= 0 || failure.Form == WaitNone || failure.Form == WaitBody:
	case failure.Form == WaitDate:
		until := failure.Now.Add(failure.Wait + time.Second - 1)
		response.Header.Set("Date", failure.Now.UTC().Format(http.TimeFormat))
		response.Header.Set("Retry-After", until.UTC().Format(http.TimeFormat))
	default:
		response.Header.Set("Retry-After", strconv.Itoa(failure.seconds()))
	}
	return response
}

// Clients match on the providers' own words, so the messages keep them.
const openAIServerError = "The server had an error while processing your request."

func openAIError(problem Problem) providerError {
	switch problem {
	case RateLimited:
		return providerError{429, "requests", "rate_limit_exceeded", "Rate limit reached for requests."}
	case QuotaExhausted:
		return providerError{429, "insufficient_quota", "insufficient_quota",
			"You exceeded your current quota, please check your plan and billing details."}
	case Overloaded:
		return providerError{503, "service_unavailable_error", "server_is_overloaded",
			"The engine is currently overloaded, please try again later."}
	case ContextOverflow:
		return providerError{400, "invalid_request_error", "context_length_exceeded",
			"This model's maximum context length is 128000 tokens. However, your messages resulted in 131072 tokens."}
	case Unauthorized:
		return providerError{401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided."}
	case BadRequest:
		return providerError{400, "invalid_request_error", "invalid_value", "Invalid value in the request."}
	default:
		return providerError{500, "server_error", "", openAIServerError}
	}
}

// openAIFailure serves both of OpenAI's APIs, which name the prompt differently.
func openAIFailure(failure Failure, prompt string) Response {
	e, parameter := openAIError(failure.problem()), ""
	if e.status == http.StatusBadRequest {
		parameter = prompt
	}
	return e.fromOpenAI(parameter, failure)
}

// fromOpenAI is the error as a reply, about a parameter of the request or about none.
func (e providerError) fromOpenAI(parameter string, failure Failure) Response {
	var w writer
	w.send(`{"error":{"message":$,"type":$,"param":$,"code":$}}`, failure.prose(e.message),
		e.kind, nullable(parameter), nullable(cmp.Or(failure.Code, e.code)))
	return w.failed(cmp.Or(failure.Status, e.status), failure)
}

// invalidRequest is how OpenAI refuses a request for what it holds.
func invalidRequest(status int, parameter, code, message string) Response {
	return providerError{status, "invalid_request_error", code, message}.fromOpenAI(parameter, Failure{})
}

func nullable(word string) raw {
	if word == "" {
		return "null"
	}
	return raw(gjson.AppendJSONString(nil, word))
}
