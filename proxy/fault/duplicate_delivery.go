package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

var duplicateDelivery = &Fault{
	Name: "duplicate-delivery", Layer: Tool, On: []Role{OnWrite, OnUndo}, Hows: []string{"at-once", "late"},
	Needs: "duplicate-delivery", OptIn: true, Span: Momentary,
	Summary:  "the network delivers the write twice; the late copy comes after later calls",
	Defaults: Params{Delay: 5 * time.Second},
	Apply: func(h *Hit) *event.Reply {
		h.Fire("the upstream got the request twice")
		if h.How == "late" {
			h.ForwardLater(h.Delay)
		} else {
			h.Forward()
		}
		return nil
	},
}
