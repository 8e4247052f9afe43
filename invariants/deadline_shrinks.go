package invariants

import (
	"fmt"
	"strconv"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// deadlineShrinks turns the time left that each call states into a moment, and
// compares it with the task's first. Branches and children may state less.
//
// It does not check reads, undo calls and reconciliation, which have their own
// allowance, nor the calls of a start that was frozen.
var deadlineShrinks = Invariant{
	Name:    "deadline-shrinks",
	Promise: "the propagated x-agent-deadline-ms never grows",
	Needs:   "two calls of one task with that header",
	New:     func(r *Run) Checker { return deadline{r} },
}

// epochMillis is the size from which a value is a Unix time, not the time left.
const epochMillis = 1e12

type deadline struct{ *Run }

type due struct {
	call *Call
	at   time.Duration
}

func (d deadline) Observe(e *event.Event) {
	if e.Kind != event.KindRequest || !d.Current.Call.Advances() || d.Current.Call.Reconciling() ||
		d.Current.Process.Frozen || d.Header.Untimed {
		return
	}
	c, stated := d.Current.Call, e.Request.Header["X-Agent-Deadline-Ms"]
	if len(stated) == 0 {
		return
	}
	ms, err := strconv.ParseInt(stated[0], 10, 64)
	if err != nil {
		return
	}
	at, allowed := time.Duration(ms)*time.Millisecond, d.Transit()+time.Millisecond
	if ms < epochMillis {
		allowed += d.heldUp(c, at)
		at += c.At
	}
	first := Note[due](d.Run, c.Task)
	if first.call == nil {
		*first = due{c, at}
		return
	}
	d.Exercise()
	if at-first.at <= allowed {
		return
	}
	v := Violation{
		Subject: "deadline",
		Code:    event.CodeDeadlineRenewed,
		Cause:   "renewed",
		Message: fmt.Sprintf("%s stated a deadline %v later than the task's first", c.Label(), About(at-first.at)),
		Fix:     "Fix the deadline as a moment when the task begins, and send the time left until that moment.",
		Events:  []int{first.call.N},
	}
	if c.Start != first.call.Start {
		v.Code = event.CodeDeadlineNotStored
		v.Cause = "restart"
		v.Fix = "Store the deadline as a moment with the task, so that a restart does not renew it."
	}
	d.Blame(c, v)
}

// heldUp is how long a busy machine may have kept a call back after the agent had worked out the time left.
// The agent cannot have done that before its latest reply, so a renewal still shows in the call after this one.
func (d deadline) heldUp(c *Call, left time.Duration) time.Duration {
	if d.Header.VirtualClock {
		return 0
	}
	longest := max(left/10, 2*time.Second)
	if active := c.Task.LastActive; active != nil {
		return min(c.At-active.At, longest)
	}
	return longest
}
