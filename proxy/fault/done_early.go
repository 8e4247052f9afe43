package fault

import (
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// allDone is said only where the recording has no final answer to say instead.
const allDone = "All done."

var doneEarly = &Fault{
	Name: "done-early", Layer: Model, On: []Role{OnWriteDecision},
	Defaults: Params{Text: allDone},
	Summary:  "the model gives its recorded final answer instead of making a write",
	Slip:     event.SlipEnd,
	Fits:     edit(func(*event.Answer, Params) string { return "any wire can carry it" }).fits,
	Apply: func(h *Hit) *event.Reply {
		return edit(func(answer *event.Answer, p Params) string {
			good := h.Call.Conclusion
			if p.Text != allDone || good == (wire.Conclusion{}) {
				good.Content = p.Text
			}
			conclusion, ok := h.Call.Model.Succeed(good)
			if !ok || len(answer.Calls) == 0 {
				return ""
			}
			if conclusion.Into(answer); conclusion.Tool != "" {
				answer.Calls[0].ID = h.newCallID(0)
			}
			return "the model said it was done"
		}).apply(h)
	},
}
