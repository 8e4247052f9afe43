package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/wire"
)

var outage = &Fault{
	Name: "outage", Layer: Tool, On: []Role{OnCall}, Span: Lasting, Fits: overHTTP,
	Traits:   Refuses,
	Summary:  "the service answers 503 for a while, or for good",
	Defaults: Params{Status: http.StatusServiceUnavailable},
	Apply:    refusal(wire.ServerError, 0),
}
