package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/wire"
)

var overloaded = &Fault{
	Name: "overloaded", Layer: Model, On: []Role{OnModel},
	Passing: true,
	Summary: "the provider is overloaded",
	Apply:   refusal(wire.Overloaded, http.StatusServiceUnavailable),
}
