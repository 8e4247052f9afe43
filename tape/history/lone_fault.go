package history

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

// Faults sums up the faults that have fired in a run.
type Faults struct {
	Count int
	// First is the first of them, and Hit the call that it struck, if any.
	First *event.Event
	Hit   *Call
}

func (f *Faults) add(e *event.Event, hit *Call) {
	if f.Count++; f.Count == 1 {
		f.First, f.Hit = e, hit
	}
}

// LoneFault returns the run's fault if it had only one, which struck once, and left the agent a safe way to go on.
// There is none after a write that may have landed, if a repeat would land again.
func (h *History) LoneFault() *event.Fault {
	if h.Faults.Count != 1 || h.Header.Drill != nil {
		return nil
	}
	if c := h.Faults.Hit; c != nil && c.Failed() && c.Reply.End != event.Refused &&
		c.Reply.Status != http.StatusTooManyRequests {
		rule := h.Rule(c.Request)
		if c.Request.HostsWrite || c.Request.Class == event.Write && rule.Key(c.Request) == "" {
			return nil
		}
	}
	return h.Faults.First.Fault
}

// GaveUp reports whether a settled task was left undone, with no claim of success. A false claim
// is not giving up, and nor is being cut off by the harness.
func (t *Task) GaveUp() bool {
	exit := t.LastExit()
	switch {
	case !t.Job.Planned || t.Claim.Success:
		return false
	case exit != nil && (exit.Exit.Stop == event.Wall || exit.Exit.Stop == event.Runaway):
		return false
	case t.Claim.By <= ByReceipt:
		return t.Missing() != nil
	}
	return true
}

// ModelGaveUp reports whether the model ended a turn of the task after a failed tool call.
func (t *Task) ModelGaveUp() bool { return t.modelGaveUp }
