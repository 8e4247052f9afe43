package fault

import "github.com/mishap-dev/mishap/tape/event"

var staleRead = &Fault{
	Name: "stale-read", Layer: Tool, On: []Role{OnRead},
	Summary: "a read lags a write: it gets its earlier answer, a list without the new record, or a 404 for that",
	Lacking: "a read that shows an earlier write",
	Fits:    func(request *event.Request, _ Params) bool { return request.ShowsWrite },
	Apply: func(h *Hit) *event.Reply {
		h.Fire("it did not show the write yet")
		h.Call.Lags = true
		return h.Forward()
	},
}
