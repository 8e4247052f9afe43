package fault

import "github.com/mishap-dev/mishap/tape/event"

var hang = &Fault{
	Name: "hang", Layer: Network, On: []Role{OnCall, OnHandshake},
	Traits:  Hangs,
	Summary: "no headers ever come; the upstream sees nothing",
	Apply: func(h *Hit) *event.Reply {
		h.Fire("no reply came")
		return broken(silent)
	},
}
