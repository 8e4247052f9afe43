package wire

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

func (bedrock) EncodeAnswer(request *Request, answer *event.Answer) (Response, error) {
	switch {
	case request.Stream:
		return bedrockStream(request, answer), nil
	case request.dialect == claudeBody:
		return anthropic{}.EncodeAnswer(request, answer)
	case isCut(answer):
		return Response{}, ErrInexpressible
	}
	finish := converseFinish(answer)
	if parsed, ok := withParsedArguments(answer); ok {
		answer = parsed
	} else {
		answer, _ = withoutBrokenCalls(answer)
		finish = "malformed_tool_use"
	}
	w := newWriter(request, answer)
	w.put(`{"output":{"message":{"role":"assistant","content":[`)
	for _, thought := range answer.Reasoning {
		switch {
		case thought.Redacted:
			w.element(`{"reasoningContent":{"redactedContent":$}}`, thought.Signature)
		case thought.Signature == "":
			w.element(`{"reasoningContent":{"reasoningText":{"text":$}}}`, thought.Text)
		default:
			w.element(`{"reasoningContent":{"reasoningText":{"text":$,"signature":$}}}`,
				thought.Text, thought.Signature)
		}
	}
	if answer.Text != "" {
		w.element(`{"text":$}`, answer.Text)
	}
	for _, call := range answer.Calls {
		w.element(`{"toolUse":{"toolUseId":$,"name":$,"input":$}}`, call.ID, call.Name, raw(call.Arguments))
	}
	w.send(`]}},"stopReason":$,`+converseUsage+`}`, finish, answer.Input, answer.Output, answer.Input+answer.Output)
	return w.response(http.StatusOK, false), nil
}

const converseUsage = `"usage":{"inputTokens":$,"outputTokens":$,"totalTokens":$},"metrics":{"latencyMs":1}`

func converseFinish(answer *event.Answer) string {
	switch answer.Finish {
	case event.FinishFiltered:
		return "content_filtered"
	case event.FinishPaused: // Converse has no word for it
		return "max_tokens"
	}
	return anthropicFinish(answer)
}

// bedrockStream frames Converse's events. InvokeModel wraps the model's own, each in a chunk.
func bedrockStream(request *Request, answer *event.Answer) Response {
	response := Response{
		Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/vnd.amazon.eventstream"}},
	}
	var w writer
	flush := func(kind string) {
		if request.dialect != converseBody {
			kind, w.buffer = "chunk", []byte(`{"bytes":"`+base64.StdEncoding.EncodeToString(w.buffer)+`"}`)
		}
		response.Chunks, w.buffer = append(response.Chunks, awsFrame("event", kind, w.buffer)), w.buffer[:0]
	}
	content := *answer
	if answer.Finish == event.FinishError {
		content.Finish = event.Unfinished // Bedrock reports the error, in a frame of its own
	}
	switch request.dialect {
	case claudeBody:
		anthropicStream(request, &content, func(kind, template string, values ...any) {
			w.put(`{"type":$`, kind)
			w.put(template+"}", values...)
			flush(kind)
		})
	case novaBody:
		converseStream(&content, func(kind, template string, values ...any) {
			w.put(`{$:`, kind)
			w.put(template+"}", values...)
			flush(kind)
		})
	case converseBody:
		converseStream(&content, func(kind, template string, values ...any) {
			w.put(template, values...)
			flush(kind)
		})
	}
	if answer.Finish == event.FinishError {
		w.put(`{"message":$}`, bedrockError(Overloaded).message)
		response.Chunks = append(response.Chunks, awsFrame("exception", "serviceUnavailableException", w.buffer))
	}
	return response
}

// converseStream emits each event's type and payload. Only a tool call's block has a start.
func converseStream(answer *event.Answer, emit func(kind, template string, values ...any)) {
	emit("messageStart", `{"role":"assistant"}`)
	index := -1
	nextBlock := func() {
		if index >= 0 {
			emit("contentBlockStop", `{"contentBlockIndex":$}`, index)
		}
		index++
	}
	delta := func(template, text string) {
		emit("contentBlockDelta", `{"contentBlockIndex":$,"delta":`+template+`}`, index, text)
	}
	deltas := func(template, text string) {
		for piece := range pieces(text) {
			delta(template, piece)
		}
	}
	for _, thought := range answer.Reasoning {
		nextBlock()
		deltas(`{"reasoningContent":{"text":$}}`, thought.Text)
		if thought.Redacted {
			delta(`{"reasoningContent":{"redactedContent":$}}`, thought.Signature)
		} else if thought.Signature != "" {
			delta(`{"reasoningContent":{"signature":$}}`, thought.Signature)
		}
	}
	if answer.Text != "" {
		nextBlock()
		deltas(`{"text":$}`, answer.Text)
	}
	for _, call := range answer.Calls {
		nextBlock()
		emit("contentBlockStart", `{"contentBlockIndex":$,"start":{"toolUse":{"toolUseId":$,"name":$}}}`,
			index, call.ID, call.Name)
		deltas(`{"toolUse":{"input":$}}`, call.Arguments)
	}
	if isCut(answer) {
		return
	}
	nextBlock()
	emit("messageStop", `{"stopReason":$}`, converseFinish(answer))
	emit("metadata", "{"+converseUsage+"}", answer.Input, answer.Output, answer.Input+answer.Output)
}

// EncodeFailure names no wait, as Bedrock never does.
func (bedrock) EncodeFailure(_ *Request, failure Failure) Response {
	e := bedrockError(failure.problem())
	e.status = cmp.Or(failure.Status, e.status)
	return bedrockFailure(e)
}

func bedrockFailure(e providerError) Response {
	var w writer
	w.send(`{"message":$}`, e.message)
	response := w.response(e.status, false)
	response.Header.Set("X-Amzn-Errortype", e.kind)
	return response
}

func bedrockError(problem Problem) providerError {
	switch problem {
	case RateLimited:
		return providerError{429, "ThrottlingException", "", "Too many requests, please wait before trying again."}
	case QuotaExhausted: // only its words tell it from a limit that soon lifts
		return providerError{
			429, "ThrottlingException", "", "Too many tokens per day, please wait before trying again.",
		}
	case Overloaded:
		return providerError{503, "ServiceUnavailableException", "", "Bedrock is unable to process your request."}
	case ContextOverflow:
		return providerError{400, "ValidationException", "", "Input is too long for requested model."}
	case Unauthorized:
		return providerError{
			403, "UnrecognizedClientException", "", "The security token included in the request is invalid.",
		}
	case BadRequest:
		return providerError{400, "ValidationException", "", "Malformed input request."}
	default:
		return providerError{500, "InternalServerException", "", "The system encountered an unexpected error."}
	}
}

func (bedrock) refuse(request *Request, flaw event.Flaw) (Response, bool) {
	e := bedrockError(BadRequest)
	switch converse := request.dialect != claudeBody; {
	case converse && flaw.Code == event.CodeResultMissing:
		e.message = "Expected toolResult blocks for the following Ids: " + flaw.Of
	case converse && (flaw.Code == event.CodeResultUnasked || flaw.Code == event.CodeResultRepeated):
		e.message = "The number of toolResult blocks exceeds the number of toolUse blocks of previous turn."
	case converse && flaw.Code == event.CodeMessageEmpty:
		e.message = fmt.Sprintf("The content field in the Message object at messages.%d is empty.", flaw.At)
	case converse && flaw.Code == event.CodeMessageMisplaced && flaw.At == 0:
		e.message = "A conversation must start with a user message."
	case flaw.Code == event.CodeToolsUndeclared:
		e.message = "The toolConfig field must be defined when using toolUse and toolResult content blocks."
	case converse:
		e.message = "The model returned the following errors: " + claudeRefusal(flaw)
	default:
		e.message = claudeRefusal(flaw)
	}
	return bedrockFailure(e), true
}
