// Package answers reads what an agent's service told its caller: JSON, plain
// text, or a stream in one of the common chat protocols.
package answers

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Reading is what an answer says.
type Reading struct {
	State event.ClaimState
	// Stated means that the body itself says how the work went, as a job's status does.
	Stated bool
	// Problem says why the state is a failure.
	Problem string
	// Text is what a stream's pieces of text add up to.
	Text string
}

var (
	failedStates = strings.Fields("error errored failed failure cancelled canceled aborted rejected expired " +
		"timeout timed_out incomplete blocked needs_review")
	pendingStates = strings.Fields("accepted queued pending submitted scheduled waiting started running working " +
		"processing active in_progress retrying delayed")
	doneStates  = strings.Fields("ok done success succeeded successful complete completed finished")
	knownStates = slices.Concat(failedStates, pendingStates, doneStates)

	failedEvents  = strings.Fields("error run_error abort response.failed response.incomplete")
	openingEvents = strings.Fields("start-step run_started response.created message_start")
	closingEvents = strings.Fields("finish run_finished response.completed message_stop")
	wholeFinishes = strings.Fields("stop end_turn tool_calls function_call")

	// textPaths are where each protocol has a piece of the text, by the type of its event.
	textPaths = map[string]string{
		"text-delta": "delta", "text_message_content": "delta", "text_message_chunk": "delta",
		"response.output_text.delta": "delta", "content_block_delta": "delta.text",
	}
	usualTextPaths = strings.Fields("choices.0.delta.content message.content delta token text content response")
)

// Read takes an answer for a claim of success unless its status, or something in its body, says otherwise.
func Read(status int, m *event.Message) Reading {
	parts, streamed := Parts(m)
	r := reader{streamed: streamed}
	for _, part := range parts {
		r.read(part)
	}
	reading := Reading{State: event.ClaimFailed, Stated: r.state != "", Text: r.text.String()}
	switch {
	case status == 0:
		reading.Problem = "the connection was closed with no answer"
	case status >= http.StatusMultipleChoices:
		reading.Problem = cmp.Or(r.problem, strings.TrimSpace(m.Text), http.StatusText(status), "an error status")
	case r.problem != "":
		reading.Problem = r.problem
	case m.Cut:
		reading.Problem = "the connection broke before the answer had ended"
	case streamed && r.opened && !r.closed:
		reading.Problem = "the stream ended before its last event"
	case slices.Contains(failedStates, r.state):
		reading.Problem = "its status is " + r.state
	case status == http.StatusAccepted || slices.Contains(pendingStates, r.state) && !streamed:
		reading.State = event.ClaimAccepted
	default:
		reading.State = event.ClaimSucceeded
	}
	return reading
}

// Searched is what a success pattern is looked for in: the body as it was sent, and the text that a stream adds up to.
func Searched(c *event.Claim) string { return c.Answer.Text + "\n" + Read(c.Status, c.Answer).Text }

type reader struct {
	streamed       bool
	opened, closed bool
	state, problem string
	text           strings.Builder
}

func (r *reader) read(part Part) {
	value, kind := part.Value, strings.ToLower(part.Kind)
	if strings.Contains(kind, "tool") || strings.HasPrefix(kind, "data-") || kind == "finish-step" {
		return // the agent may get over a tool or a step that failed
	}
	r.opened = r.opened || slices.Contains(openingEvents, kind) || value.Get("choices.0.delta").Exists()
	r.closed = r.closed || slices.Contains(closingEvents, kind) || value.Str == "[DONE]"
	if r.problem == "" {
		r.problem = problemIn(kind, value)
	}
	if finish := first(value, "finishReason", "choices.0.finish_reason", "done_reason"); finish != "" {
		r.closed = true
		if !slices.Contains(wholeFinishes, word(finish)) {
			r.problem = cmp.Or(r.problem, "its finish reason is "+finish)
		}
	}
	r.readState(value)
	switch path, known := textPaths[kind]; {
	case !r.streamed || value.Str == "[DONE]" || slices.Contains(failedEvents, kind):
	case value.Type == gjson.String:
		r.text.WriteString(value.Str)
	case known:
		r.text.WriteString(value.Get(path).Str)
	case !strings.Contains(kind, "reasoning") && !strings.Contains(kind, "thinking"):
		r.text.WriteString(first(value, usualTextPaths...))
	}
}

// readState keeps the latest word on how the work stands.
func (r *reader) readState(value gjson.Result) {
	state := word(first(value, "status", "state", "status.state", "result.status.state"))
	switch done := value.Get("done"); {
	case slices.Contains(knownStates, state):
		r.state = state
	case done.Type == gjson.False:
		r.state = "pending"
	case done.Type == gjson.True:
		r.state = "done"
	}
}

func problemIn(kind string, value gjson.Result) string {
	failure := value.Get("error")
	message := cmp.Or(first(value, "errorText", "error", "error.message", "errors.0.message", "message"), value.Str)
	switch {
	case slices.Contains(failedEvents, kind), failure.Type == gjson.True, failure.Str != "", len(failure.Map()) > 0,
		len(value.Get("errors").Array()) > 0:
		return cmp.Or(message, "an error")
	case value.Get("ok").Type == gjson.False, value.Get("success").Type == gjson.False:
		return cmp.Or(message, "it denies success")
	}
	return ""
}

// first returns the first of the paths that holds a string.
func first(value gjson.Result, paths ...string) string {
	for _, path := range paths {
		if text := value.Get(path).Str; text != "" {
			return text
		}
	}
	return ""
}

func word(text string) string {
	return strings.ToLower(strings.NewReplacer("-", "_", " ", "_").Replace(text))
}
