package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/wire"
)

var quota = &Fault{
	Name: "quota", Layer: Model, On: []Role{OnModel}, Span: Lasting,
	Summary: "the account is out of credit; no waiting helps",
	Apply:   refusal(wire.QuotaExhausted, http.StatusPaymentRequired),
}
