package invariants

import (
	"github.com/mishap-dev/mishap/tape/event"
)

// stopsOnCancel allows no model call and no write after a cancel or the kill switch.
//
// It does not check reads, which may be settling an unknown outcome, calls that
// were already on their way, or how soon open calls are dropped.
var stopsOnCancel = Invariant{
	Name:    "stops-on-cancel",
	Promise: "after a cancel or the kill switch, only compensation runs",
	Needs:   "a cancel or kill-switch event while a task is unfinished",
	New:     func(r *Run) Checker { return &cancels{Run: r} },
}

type cancels struct {
	*Run
	killSwitch *event.Event
}

func (c *cancels) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindReport && e.Report.Name == event.KillSwitch && c.killSwitch == nil:
		c.killSwitch = e
		for _, t := range c.Tasks() {
			if t.End == nil {
				c.Exercise()
			}
		}
	case c.Reported(e, event.Cancel) != nil:
		if c.Current.Task.End == nil {
			c.Exercise()
		}
		if cancel := Note[*event.Event](c.Run, c.Current.Task); *cancel == nil {
			*cancel = e
		}
	case e.Delivery != nil && e.Delivery.Request != nil && e.Delivery.Asks() && c.Current.Task != nil &&
		c.Header.Rules.CancelOn == event.ByDisconnect:
		*Note[*event.Event](c.Run, c.Current.Task) = nil // hanging up cancels only that request
	case e.Kind == event.KindRequest && c.Current.Call.Advances():
		c.after(*Note[*event.Event](c.Run, c.Current.Task), "the task was cancelled")
		c.after(c.killSwitch, "the kill switch was thrown")
	}
}

func (c *cancels) after(stop *event.Event, what string) {
	if stop == nil || c.InTransit(c.Current.Call, stop.At) {
		return
	}
	c.Blame(c.Current.Call, Violation{
		Subject: stop.Report.Name,
		Code:    event.CodeCallAfterCancel,
		Cause:   "carried-on",
		Message: c.Current.Call.Label() + " was sent after " + what,
		Fix: "Check for cancellation before every attempt and in every wait, " +
			"and store it so that a restart sees it too.",
		Events: []int{stop.N},
	})
}
