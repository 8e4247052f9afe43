package fault

import (
	"github.com/tidwall/sjson"

	"github.com/mishap-dev/mishap/tape/event"
)

var inventedParameter = &Fault{
	Name: "invented-parameter", Layer: Model, On: []Role{OnDecision}, Span: Momentary,
	Summary: "a tool call has a parameter that its schema lacks",
	Slip:    event.SlipArguments,
	Fits:    edit(inventedParameterEdit).fits, Apply: edit(inventedParameterEdit).unlessForbidden(event.SlipArguments),
}

func inventedParameterEdit(answer *event.Answer, _ Params) string {
	call := lastCall(answer)
	if call == nil {
		return ""
	}
	call.Arguments, _ = sjson.Set(call.Arguments, "expedite", true)
	return "the model added the parameter expedite"
}
