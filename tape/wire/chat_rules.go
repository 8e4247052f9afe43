package wire

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// A chatOrder checks that the results of a message's tool calls come right after it.
type chatOrder struct {
	at       int
	calls    []event.ToolCall // of the message before the current run of results
	awaited  int              // how many of those have no result yet
	deserted []event.ToolCall // of messages that something else followed too early
}

func (o *chatOrder) check(r *Request, role, answers string, calls []event.ToolCall) {
	isAnswered := func(call event.ToolCall) bool { return call.ID == answers }
	switch {
	case role != "tool":
		if o.awaited > 0 {
			o.deserted = append(o.deserted, o.calls...)
		}
		o.calls, o.awaited = calls, len(calls)
	case slices.ContainsFunc(o.calls, isAnswered):
		o.awaited--
	case slices.ContainsFunc(o.deserted, isAnswered):
		r.breaks(event.CodeResultMisplaced, answers, o.at)
	}
	o.at++
}

// Clients match on OpenAI's own words, so the messages keep them, and its spelling.
func (openAIChat) refuse(_ *Request, flaw event.Flaw) (Response, bool) {
	switch flaw.Code {
	case event.CodeResultMissing, event.CodeResultMisplaced:
		return invalidRequest(http.StatusBadRequest, "messages", "",
			"An assistant message with 'tool_calls' must be followed by tool messages responding to each "+
				"'tool_call_id'. The following tool_call_ids did not have response messages: "+flaw.Of), true
	case event.CodeResultUnasked:
		return invalidRequest(http.StatusBadRequest, "messages", "",
			"Invalid parameter: messages with role 'tool' must be a response to a "+
				"preceeding message with 'tool_calls'."), true //nolint:misspell
	case event.CodeMessageEmpty:
		return invalidRequest(http.StatusBadRequest, fmt.Sprintf("messages.[%d].content", flaw.At), "",
			"Invalid value for 'content': expected a string, got null."), true
	}
	return Response{}, false
}
