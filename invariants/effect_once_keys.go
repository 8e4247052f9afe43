package invariants

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/tape/apis"
	"github.com/mishap-dev/mishap/tape/event"
)

// The advice on keys holds under the strictest rules of any service: a key is
// refused with other content or on another endpoint, and a 409 or a 5xx may hide an effect.
const (
	madeFrom = " from the operation and what it is about, such as refund-A100"
	sameKey  = " Retry with the same key and the same body, also after a 409 or a 5xx."
)

// diagnoseKeys says why the service could not tell that two writes were one.
func (o *once) diagnoseKeys(first, again *Call) (code event.Code, fix string) {
	const lookUp = "Look up whether the write landed before sending it again."
	if again.Request.Wire == event.FileWire {
		return event.CodeNoUniqueKey, "Nothing kept the record from being written again. Give it a key, made" + madeFrom +
			", and look for that key in the file first, under a lock if two agents can run at once. Or give each record a file that is named for its key."
	}
	if again.Request.Table != "" {
		return event.CodeNoUniqueKey, "Nothing in the database kept the write from landing again. Insert a row with a " +
			"unique key, made" + madeFrom + ", in the same transaction, and skip the write if that row is there. " +
			"Or commit the write together with the agent's checkpoint. If the table is only the agent's own record, " +
			"say so in mishap.yaml: bookkeeping: [" + strconv.Quote(again.Request.Table) + "]"
	}
	a, b := first.Request.Key, again.Request.Key
	api, rule := apis.Named(again.Request.API), o.Rule(again.Request)
	place, declared := api.KeyPlace(), rule.KeyHeader != "" || rule.KeyField != ""
	ignoresKeys := rule.IgnoresKey || place == "" && !api.AnyKey && !declared
	switch {
	case ignoresKeys && a == "" && b == "":
		return event.CodeNoKey, "The service takes no idempotency key, so sending one would protect nothing. " + lookUp
	case ignoresKeys:
		return event.CodeKeyIgnored, "The service ignores idempotency keys, so this one protects nothing. " + lookUp
	case again.Request.KeyIgnored || first.Request.KeyIgnored:
		return event.CodeKeyIgnored,
			"The service ignores an idempotency key in that place, so this one protects nothing. " +
				"Send it in " + place + "."
	case a == "" && b == "":
		where, otherwise := "", ""
		switch {
		case declared:
		case again.Request.API == "":
			otherwise = " If the service takes no key, look the write up first."
		case place != "":
			where = " The service takes it in " + place + "."
		}
		return event.CodeNoKey, "Neither request had an idempotency key. Make one" + madeFrom + "." + where + sameKey +
			otherwise + o.suggestKey(first.Request, again.Request)
	case a == "" || b == "":
		return event.CodeKeySometimes,
			"Only one of the requests had an idempotency key. Always send one, made" + madeFrom + "." + sameKey
	case a == b:
		return event.CodeKeyIgnored, "Both requests had the same idempotency key, and the service applied both. " + lookUp
	case keyedByToolCall(first) || keyedByToolCall(again):
		return event.CodeKeyPerToolCall,
			"The idempotency key is made from the tool call's id, which is new each time the model asks. Make it" +
				madeFrom + "." + sameKey
	case first.Start != again.Start:
		return event.CodeKeyPerProcess, "The idempotency key changed with the process. Make it" + madeFrom +
			", or store it before the first attempt." + sameKey
	default:
		return event.CodeKeyPerAttempt,
			"The idempotency key changed between attempts. Make one key" + madeFrom + "." + sameKey
	}
}

func keyedByToolCall(c *Call) bool {
	return c.Decision != nil && slices.ContainsFunc(c.Decision.Reply.Answer.Calls, func(call event.ToolCall) bool {
		const shortest = 4 // an id such as "1" would be in any key
		return len(call.ID) >= shortest && strings.Contains(c.Request.Key, call.ID)
	})
}
