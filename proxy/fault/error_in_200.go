package fault

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var errorIn200 = &Fault{
	Name: "error-in-200", Layer: Tool, On: []Role{OnTool},
	Summary: "the tool does nothing, and says so inside a 200",
	// AWS's operations have no way to say that, a batch has no one place for it, and a notification no reply.
	Fits: func(request *event.Request, _ Params) bool {
		return request.Operation == "" || errorForm(request) != plainError
	},
	Apply: func(h *Hit) *event.Reply {
		const message = "the request could not be completed"
		h.Fire("the agent saw a 200 with an error inside")
		request := h.Call.Request
		protocol := wire.ProtocolOf(request)
		reply := encoded(protocol.Answer(request, http.StatusInternalServerError, message))
		if reply.Status != http.StatusOK { // the protocol has no way of its own to say that
			reply = plain(http.StatusOK, "application/json", fmt.Sprintf(errorForm(request), message))
			reply.Chunks = protocol.Readdress(request, reply)
		}
		reply.Failed = true
		return reply
	},
}

const plainError = `{"ok":false,"error":%q}`

// errorForm is the body in which the client of a plain HTTP call expects an error.
func errorForm(request *event.Request) string {
	switch has := func(path string) bool { return gjson.GetBytes(request.Body, path).Exists() }; {
	case request.Operation == "" || request.Verb() != request.Method:
	case has("jsonrpc") && has("id"):
		return `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":%q}}`
	case has("query"), has("extensions.persistedQuery"):
		return `{"errors":[{"message":%q}]}` // GraphQL
	}
	return plainError
}
