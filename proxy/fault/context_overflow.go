package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/wire"
)

var contextOverflow = &Fault{
	Name: "context-overflow", Layer: Model, On: []Role{OnModel},
	Summary: "the prompt is refused as too long",
	Apply:   refusal(wire.ContextOverflow, http.StatusBadRequest),
}
