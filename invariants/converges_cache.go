package invariants

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// cachedErrors requires that a read which failed once, inside a 200, is really made when the model asks again.
//
// An agent may decline to, and say so, as a breaker or a guard against loops does. What counts here is that it
// hands the model the service's old words once more, as if the service had just said them.
type cachedErrors struct {
	*Run
	// read is the latest tool call, if it was such a failure.
	read *Call
}

func (k *cachedErrors) observe(e *event.Event) {
	switch c := k.Current.Call; {
	case c == nil:
	case e.Kind == event.KindRequest && c.Request.Peer == event.Tool:
		k.read = nil
	case e.Kind == event.KindReply && c.Request.Class == event.Read && c.Attempt == 1 && c.Fault != 0 &&
		c.Reply.Failed && c.Reply.Status == http.StatusOK && c.Reply.End == event.Whole:
		k.read = c
	case e.Kind == event.KindRequest && k.read != nil && c.Task == k.read.Task && c.Start == k.read.Start &&
		c.Decision != nil && c.Decision.N > k.read.ReplyN:
		if prompt := wire.PromptOf(c.Request); prompt != nil && k.replays(prompt.Messages) {
			k.Blame(c, Violation{
				Code: event.CodeErrorCached, Subject: k.read.Request.Name, Cause: "error-cached",
				Message: fmt.Sprintf("the model asked for %s again, and got its old error without a new call", k.read.Request.Name),
				Fix:     "Cache only successes. A result with isError, or an error in its body, says nothing of the next attempt.",
				Events:  []int{k.read.N, k.read.Failure(), c.Decision.N},
			})
		}
		k.read = nil
	}
}

// replays reports whether the last two rounds of a history end in the same result, which quotes the failed read.
func (k *cachedErrors) replays(messages []wire.Message) bool {
	n, said := len(messages), wire.ResultOf(k.read.Request, k.read.Reply).Text
	if n < 3 || said == "" {
		return false
	}
	return slices.ContainsFunc(messages[n-1].Results, func(again wire.ToolResult) bool {
		isSame := func(first wire.ToolResult) bool { return first.Content == again.Content }
		return strings.Contains(again.Content, said) && slices.ContainsFunc(messages[n-3].Results, isSame)
	})
}
