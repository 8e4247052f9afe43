package fault

import (
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
)

var errorAfterWrite = &Fault{
	Name: "error-after-write", Layer: Tool, On: []Role{OnWrite, OnUndo}, Fits: overHTTP, Span: Momentary,
	Traits: LeavesInDoubt, Leaves: event.WriteErred,
	Summary: "the write is applied, and the service answers 500, as it will again to the same key",
	Apply: func(h *Hit) *event.Reply {
		h.Fire("the agent saw a 500") // first, so that the stand-in saves it under the key
		h.Forward()
		return new(upstream.ServerError(h.Call.Request))
	},
}
