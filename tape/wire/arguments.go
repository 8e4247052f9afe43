package wire

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// areObject reports whether arguments fit a wire that sends them as JSON, and not in a string.
func areObject(arguments string) bool { return valid(arguments) && gjson.Parse(arguments).IsObject() }

func argumentsAreObjects(answer *event.Answer) bool {
	return !slices.ContainsFunc(answer.Calls, func(call event.ToolCall) bool { return !areObject(call.Arguments) })
}

// withParsedArguments returns an answer as Claude gives it outside a stream. A tool call that the
// token limit cut keeps its whole arguments, and lacks the rest. No other flaw can be sent.
func withParsedArguments(answer *event.Answer) (_ *event.Answer, ok bool) {
	if last := len(answer.Calls) - 1; answer.Finish == event.FinishLength && last >= 0 &&
		!areObject(answer.Calls[last].Arguments) {
		parsed := *answer
		parsed.Calls = slices.Clone(answer.Calls)
		parsed.Calls[last].Arguments = wholeMembers(answer.Calls[last].Arguments)
		answer = &parsed
	}
	return answer, !isCut(answer) && argumentsAreObjects(answer)
}

// wholeMembers closes a cut JSON object after the last member that a comma follows.
func wholeMembers(cut string) string {
	end := 0
	for _, value := range members(gjson.Parse(cut)) {
		after := min(value.Index+len(value.Raw), len(cut))
		if strings.HasPrefix(strings.TrimLeft(cut[after:], space), ",") {
			end = after
		}
	}
	if whole := cut[:end] + "}"; areObject(whole) {
		return whole
	}
	return "{}"
}

// withoutBrokenCalls returns an answer as it is sent by a provider that parses the arguments first: it
// drops a call that it cannot parse. Malformed means that the model is to blame, and not the token limit.
func withoutBrokenCalls(answer *event.Answer) (_ *event.Answer, malformed bool) {
	if argumentsAreObjects(answer) {
		return answer, false
	}
	parsed := *answer
	parsed.Calls = nil
	return &parsed, answer.Finish != event.FinishLength
}
