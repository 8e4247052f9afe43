package fault

import "github.com/mishap-dev/mishap/tape/event"

var inventedTool = &Fault{
	Name: "invented-tool", Layer: Model, On: []Role{OnDecision},
	Summary: "the model calls a tool that does not exist",
	Slip:    event.SlipTool,
	Fits:    edit(inventedToolEdit).fits, Apply: edit(inventedToolEdit).unlessForbidden(event.SlipTool),
}

func inventedToolEdit(answer *event.Answer, _ Params) string {
	call := lastCall(answer)
	if call == nil {
		return ""
	}
	call.Name += "_v2"
	return "the model called " + call.Name
}
