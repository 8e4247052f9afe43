package upstream

import (
	"cmp"
	"strings"

	"github.com/mishap-dev/mishap/tape/apis"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// Answered makes an API's own answer the reply to a tool call.
func Answered(request *event.Request, answer *apis.Answer) event.Reply {
	body := strings.ReplaceAll(answer.Body, "$operation", request.Operation)
	reply := ReplyOf(wire.ProtocolOf(request).Answer(request, answer.Status, body))
	if request.Wire == "" {
		for name, value := range answer.Header {
			reply.Header.Set(name, value)
		}
	}
	return reply
}

// ServerError is the 500 of a service that broke down while it carried a tool call out.
func ServerError(request *event.Request) event.Reply {
	usual := &apis.Answer{Status: 500, Body: `{"error":{"message":"Internal Server Error"}}`}
	return Answered(request, cmp.Or(apis.Named(request.API).Failure, usual))
}
