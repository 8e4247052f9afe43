package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

var reorder = &Fault{
	Name: "reorder", Layer: Tool, On: []Role{OnTool}, Span: Momentary,
	Summary:  "the call waits for a later one to overtake it, for at most the delay",
	Defaults: Params{Delay: 500 * time.Millisecond},
	Apply: func(h *Hit) *event.Reply {
		h.Fire("held back for a later call to overtake")
		h.Yield(h.Delay)
		return nil
	},
}
