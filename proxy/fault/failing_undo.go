package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/wire"
)

var failingUndo = &Fault{
	Name: "failing-undo", Layer: Tool, On: []Role{OnUndo}, Span: Lasting, Fits: overHTTP,
	Traits: Refuses | BlocksUndo, Sequels: []Params{{}},
	Summary:  "compensation is refused, for a while or for good",
	Defaults: Params{Status: http.StatusInternalServerError},
	Apply:    refusal(wire.ServerError, 0),
}
