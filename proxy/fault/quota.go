package fault

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

const usualQuotaCode = "insufficient_quota"

var quota = &Fault{
	Name: "quota", Layer: Model, On: []Role{OnModel}, Span: Lasting,
	Summary:  "the account is out of credit; no waiting helps. The text is OpenAI's code for it",
	Defaults: Params{Text: usualQuotaCode},
	Fits: func(request *event.Request, p Params) bool {
		return p.Text == usualQuotaCode || strings.HasPrefix(request.Wire, "openai-")
	},
	Apply: func(h *Hit) *event.Reply {
		if h.Text == usualQuotaCode {
			return refusal(wire.QuotaExhausted, http.StatusPaymentRequired)(h)
		}
		reply := h.failure(wire.Failure{
			Problem: wire.QuotaExhausted, Form: wire.WaitNone, Status: h.Status, Code: h.Text,
		})
		h.Fire(fmt.Sprintf("the agent saw a %d with the code %s", reply.Status, h.Text))
		return reply
	},
}
