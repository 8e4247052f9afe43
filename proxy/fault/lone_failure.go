package fault

import (
	"time"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
)

var loneFailure = &Fault{
	Name: "lone-failure", Layer: Tool, On: []Role{OnBatch}, Traits: Refuses,
	Summary:  "one call of a batch does nothing and fails, after a delay in which the rest can succeed",
	Defaults: Params{Delay: 200 * time.Millisecond},
	Apply: func(h *Hit) *event.Reply {
		h.Fire("it failed after the calls beside it had gone through")
		h.Hold(h.Delay)
		return new(upstream.ServerError(h.Call.Request))
	},
}
