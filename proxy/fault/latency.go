package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

var latency = &Fault{
	Name: "latency", Layer: Network, On: []Role{OnCall, OnStore, OnPoint},
	Traits:   Slows,
	Summary:  "the call is held up; if the agent leaves first, the upstream sees nothing",
	Defaults: Params{Delay: 2 * time.Second},
	Apply: func(h *Hit) *event.Reply {
		h.Fire("held up for " + h.Delay.String())
		h.Hold(h.Delay)
		return nil
	},
}
