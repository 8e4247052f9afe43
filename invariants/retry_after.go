package invariants

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// sdkLongestWait is the longest Retry-After that every version of OpenAI's and Anthropic's Python SDKs obeys.
const sdkLongestWait = time.Minute

// retryAfter times the next attempt at a call that was told to wait, whether
// the agent's code or its model asks for it.
//
// It does not check other tasks, other calls to the same service, a later
// start, or a tape without times.
var retryAfter = Invariant{
	Name:    "retry-after",
	Promise: "a wait that the peer demands is kept",
	Needs:   "a reply that demands a wait",
	New: func(r *Run) Checker {
		if r.Header.Untimed {
			return nil
		}
		return patience{r}
	},
}

type patience struct{ *Run }

func (p patience) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindReply && e.Reply.Wait > 0 && p.Current.Call.Failed():
		p.Exercise()
		demands := Note[[]*Call](p.Run, p.Current.Task)
		*demands = append(*demands, p.Current.Call)
	case e.Kind == event.KindRequest && p.Current.Task.Troubled:
		demands := Note[[]*Call](p.Run, p.Current.Task)
		*demands = slices.DeleteFunc(*demands, func(told *Call) bool { return p.ends(told, p.Current.Call) })
	}
}

// ends reports whether the demand is over or has been broken by this call.
func (p patience) ends(told, c *Call) bool {
	wait, waited := told.Reply.Wait, c.At-told.ReplyAt
	if waited >= wait-wait/20-history.VirtualTransit { // timers and clocks are not exact
		return true
	}
	if c.Start != told.Start || c.Request.Name != told.Request.Name || c.Request.Resource != told.Request.Resource ||
		c.Request.Step != told.Request.Step {
		return false
	}
	if p.Identify(c) != p.Identify(told) && p.InTransit(c, told.ReplyAt) {
		return false
	}
	v := Violation{
		Subject: c.Client(),
		Code:    event.CodeWaitIgnored,
		Cause:   "too-soon",
		Message: fmt.Sprintf("%s was sent again after %v; the peer had asked for %v", c.Label(), About(waited),
			About(wait)),
		Fix: "Wait at least as long as Retry-After or the error's body says. " +
			"If the deadline does not allow that, fail.",
		Events: []int{told.N, told.Fault, told.ReplyN},
	}
	switch {
	case c.Request.Peer == event.Tool && c.Decision != told.Decision:
		v.Code = event.CodeWaitLeftToModel
		v.Cause = "reissued"
		v.Fix = "The model asked again, and a model cannot wait. Keep the wait inside the tool."
	case wait > sdkLongestWait:
		v.Code = event.CodeLongWaitIgnored
		v.Cause = "long-wait"
		if strings.Contains(c.Request.Header.Get("User-Agent"), "/Python ") {
			v.Fix = "Older versions of the official Python SDKs ignore a wait of over 60 s. Upgrade, " +
				"or turn their retries off, and wait or fail in your own code."
		}
	}
	p.Blame(c, v)
	return true
}
