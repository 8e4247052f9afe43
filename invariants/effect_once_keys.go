package invariants

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// diagnoseKeys says why the service could not tell that two writes were one.
func (o *once) diagnoseKeys(first, again *Call) (code event.Code, fix string) {
	const remedy = " from what the write is about, such as the order"
	a, b := first.Request.Key, again.Request.Key
	switch {
	case a == "" && b == "":
		return event.CodeNoKey,
			"Neither request had an idempotency key. Send one made" + remedy + ", not from the attempt." +
				o.suggestKey(first.Request, again.Request)
	case a == "" || b == "":
		return event.CodeKeySometimes,
			"Only one of the requests had an idempotency key. Send the same key every time, made" + remedy + "."
	case a == b:
		return event.CodeKeyIgnored,
			"Both requests had the same idempotency key, and the service ignores it. " +
				"Look up whether the write landed before sending it again."
	case keyedByToolCall(first) || keyedByToolCall(again):
		return event.CodeKeyPerToolCall,
			"The idempotency key is made from the tool call's id, which is new each time the model asks. Make it" +
				remedy + "."
	case first.Start != again.Start:
		return event.CodeKeyPerProcess,
			"The idempotency key changed with the process. Make it" + remedy +
				", or store it before the first attempt."
	default:
		return event.CodeKeyPerAttempt,
			"Each attempt had its own idempotency key. Make one key" + remedy + ", and send it every time."
	}
}

func keyedByToolCall(c *Call) bool {
	return c.Decision != nil && slices.ContainsFunc(c.Decision.Reply.Answer.Calls, func(call event.ToolCall) bool {
		const shortest = 4 // an id such as "1" would be in any key
		return len(call.ID) >= shortest && strings.Contains(c.Request.Key, call.ID)
	})
}
