package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// contextFull spares another model, whose window may be larger, and a call that offers no tools, which may be
// the one that makes the summary.
var contextFull = &Fault{
	Name: "context-full", Layer: Model, On: []Role{OnModel}, Span: Sticky,
	Summary: "a prompt with tool results in it is refused as too long, and so is each later one that is no shorter",
	Lacking: "a prompt with a tool's result in it",
	Fits:    func(request *event.Request, _ Params) bool { return request.History != nil },
	Apply: func(h *Hit) *event.Reply {
		request, first := h.Call.Model, h.Memo.Refused
		switch {
		case request == nil:
			return nil
		case first == nil:
			h.Memo.Refused = h.Call
		case h.Call.Request.Name != first.Request.Name, len(request.Tools) < len(first.Model.Tools),
			promptSize(request) < promptSize(first.Model):
			return nil
		}
		return refusal(wire.ContextOverflow, http.StatusBadRequest)(h)
	},
}

// promptSize includes the history that the provider holds, which the body does not.
func promptSize(request *wire.Request) int {
	size := len(request.System)
	for _, message := range request.Messages {
		size += 1 + len(message.Text)
		for _, call := range message.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
		for _, result := range message.Results {
			size += len(result.Content)
		}
	}
	return size
}
