package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var errorIn200 = &Fault{
	Name: "error-in-200", Layer: Tool, On: []Role{OnTool},
	Summary: "the tool does nothing, and says so inside a 200",
	Apply: func(h *Hit) *event.Reply {
		const message = "the request could not be completed"
		h.Fire("the agent saw a 200 with an error inside")
		request := h.Call.Request
		reply := encoded(wire.ProtocolOf(request).Answer(request, http.StatusInternalServerError, message))
		if reply.Status != http.StatusOK { // the protocol has no way of its own to say that
			reply = plain(http.StatusOK, "application/json", `{"ok":false,"error":"`+message+`"}`)
		}
		reply.Failed = true
		return reply
	},
}
