package fault

import "github.com/mishap-dev/mishap/tape/event"

// Over a socket the request must be read before it can be placed, so a command sees a reset.
var refuse = &Fault{
	Name: "refuse", Layer: Network, On: []Role{OnCall}, Fits: overHTTP,
	Summary: "the connection is refused; the upstream sees nothing",
	Apply: func(h *Hit) *event.Reply {
		h.Fire("the connection was refused")
		return broken(event.Refused)
	},
}
