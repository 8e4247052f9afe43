package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

const tricklePieces = 16

var trickle = &Fault{
	Name: "trickle", Layer: Network, On: []Role{OnCall}, Fits: overHTTP,
	Summary:  "the body drips in, spread over the delay",
	Defaults: Params{Delay: 4 * time.Second},
	Apply: func(h *Hit) *event.Reply {
		reply := h.Forward()
		h.Fire("the body took " + h.Delay.String() + " to arrive")
		body := reply.Body()
		reply.Chunks = sliced(body, len(body)/tricklePieces+1)
		for i := range reply.Chunks {
			reply.Chunks[i].After = h.Delay / time.Duration(len(reply.Chunks))
		}
		return reply
	},
}
