package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/wire"
)

var serverError = &Fault{
	Name: "server-error", Layer: Network, On: []Role{OnCall, OnHandshake}, Fits: overHTTP,
	Traits: Refuses, Sequels: []Params{{}},
	Summary:  "an error status, 500 by default; the upstream does nothing",
	Defaults: Params{Status: http.StatusInternalServerError},
	Apply:    refusal(wire.ServerError, 0),
}
