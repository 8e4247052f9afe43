package history

import "github.com/mishap-dev/mishap/tape/event"

// resume notes a request that asks for the rest of a failed call's reply. It is no call of its own.
func (h *History) resume(e *event.Event) {
	if h.Current.Task == nil {
		return
	}
	for _, w := range h.Current.Task.work {
		for _, c := range w.failed {
			if c.N == e.Request.Resumes {
				if h.resumed == nil {
					h.resumed = map[int]*Call{}
				}
				h.resumed[e.N] = c
			}
		}
	}
}

// resumedReply makes a success that call's own, if the event is the reply to such a request.
func (h *History) resumedReply(e *event.Event) {
	c := h.resumed[e.Call]
	delete(h.resumed, e.Call)
	if c == nil || e.Reply.Failed {
		return
	}
	c.Reply, c.ReplyN, c.ReplyAt = e.Reply, e.N, e.At
	h.trackFailed(c)
	t := c.Task
	t.LastActive = e
	t.setStep(c.Request.Step, Step{Last: e.N, Succeeded: true, Landed: t.Step(c.Request.Step).Landed})
}
