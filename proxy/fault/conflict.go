package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/wire"
)

var conflict = &Fault{
	Name: "conflict", Layer: Tool, On: []Role{OnWrite, OnUndo}, Fits: overHTTP,
	Summary: "a 409: the write is refused",
	Apply:   refusal(wire.BadRequest, http.StatusConflict),
}
