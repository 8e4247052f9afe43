package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

var storeHang = &Fault{
	Name: "store-hang", Layer: Orchestration, On: []Role{OnStore}, OnRequest: true,
	Summary:  "a use of the agent's store gets no answer for a while, and then fails",
	Defaults: Params{Delay: 10 * time.Second}, FitsPoint: onServer, Lacking: aServer,
	Apply: func(h *Hit) *event.Reply {
		h.Fire("the store was silent for " + h.Delay.String())
		h.Hold(h.Delay)
		return broken(event.Reset)
	},
}
