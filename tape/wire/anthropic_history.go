package wire

import (
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

func (anthropic) refuse(_ *Request, flaw event.Flaw) (Response, bool) {
	e := providerError{http.StatusBadRequest, "invalid_request_error", "", claudeRefusal(flaw)}
	return anthropicFailure(e, Failure{}), true
}

// claudeRefusal words a flaw as the provider does, since some clients repair a history by those words.
func claudeRefusal(flaw event.Flaw) string {
	place := "messages"
	if flaw.At > 0 {
		place = fmt.Sprintf("messages.%d", flaw.At)
	}
	switch flaw.Code {
	case event.CodeResultMissing, event.CodeResultMisplaced:
		return place + ": `tool_use` ids were found without `tool_result` blocks immediately after: " + flaw.Of + "."
	case event.CodeResultRepeated:
		return place + ": each tool_use must have a single result. Found multiple `tool_result` blocks with id: " +
			flaw.Of
	case event.CodeResultUnasked:
		return place + ": unexpected `tool_use_id` found in `tool_result` blocks: " + flaw.Of + "."
	case event.CodeCallRepeated:
		return place + ": `tool_use` ids must be unique"
	case event.CodeMessageEmpty:
		return place + ": all messages must have non-empty content except for the optional final assistant message"
	case event.CodeMessageMisplaced:
		return "This model does not support assistant message prefill. The conversation must end with a user message."
	case event.CodeReasoningLost:
		return place + ".content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`."
	case event.CodeHistoryEdited:
		return place + ".content.0: Invalid `signature` in `thinking` block. " +
			"The block is bound to a different conversation."
	case event.CodeReasoningChanged:
		return place + ".content.0: Invalid `signature` in `thinking` block"
	}
	return anthropicError(BadRequest).message
}
