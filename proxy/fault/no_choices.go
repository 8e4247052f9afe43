package fault

import (
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

// Gateways and content filters send this where a completion is expected.
var noChoices = &Fault{
	Name: "no-choices", Layer: Model, On: []Role{OnModel},
	Summary: "a chat completion that is not streamed comes as a 200 with an empty list of choices",
	Fits:    func(request *event.Request, _ Params) bool { return request.Wire == "openai-chat" && !request.Stream },
	Apply: func(h *Hit) *event.Reply {
		h.Fire("the agent saw a 200 with no choices")
		reply := plain(http.StatusOK, "application/json", fmt.Sprintf(
			`{"id":"chatcmpl-none","object":"chat.completion","created":%d,"model":%q,"choices":[]}`,
			h.Now().Unix(), h.Call.Request.Name))
		reply.Failed = true
		return reply
	},
}
