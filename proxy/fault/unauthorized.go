package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/wire"
)

var unauthorized = &Fault{
	Name: "unauthorized", Layer: Tool, On: []Role{OnCall}, Fits: overHTTP,
	Summary: "a 401: the credentials are refused",
	Apply:   refusal(wire.Unauthorized, http.StatusUnauthorized),
}
