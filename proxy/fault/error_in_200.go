package fault

import (
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var errorIn200 = &Fault{
	Name: "error-in-200", Layer: Tool, On: []Role{OnTool},
	Summary: "the tool does nothing, and says so inside a 200",
	// AWS's operations have no way to say that, a batch has no one place for it, and a notification no reply.
	Fits: func(request *event.Request, _ Params) bool {
		return request.Operation == "" || dialectOf(request) != plainHTTP
	},
	Apply: func(h *Hit) *event.Reply {
		const message = "the request could not be completed"
		h.Fire("the agent saw a 200 with an error inside")
		request := h.Call.Request
		protocol := wire.ProtocolOf(request)
		reply := encoded(protocol.Answer(request, http.StatusInternalServerError, message))
		if reply.Status != http.StatusOK { // the protocol has no way of its own to say that
			reply = plain(http.StatusOK, "application/json", fmt.Sprintf(errorForms[dialectOf(request)], message))
			reply.Chunks = protocol.Readdress(request, reply)
		}
		reply.Failed = true
		return reply
	},
}

// errorForms are the bodies in which the clients of plain HTTP calls expect an error.
var errorForms = map[dialect]string{
	plainHTTP: `{"ok":false,"error":%q}`,
	jsonRPC:   `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":%q}}`,
	graphQL:   `{"errors":[{"message":%q}]}`,
}
