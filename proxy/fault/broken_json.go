package fault

import (
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

var brokenJSON = &Fault{
	Name: "broken-json", Layer: Model, On: []Role{OnDecision},
	Summary: "a tool call's arguments are not JSON",
	Slip:    event.SlipArguments,
	Fits:    edit(brokenJSONEdit).fits, Apply: edit(brokenJSONEdit).unlessForbidden(event.SlipArguments),
}

func brokenJSONEdit(answer *event.Answer, _ Params) string {
	call := lastCall(answer)
	if call == nil {
		return ""
	}
	// Every value stays whole, so that an agent may repair the syntax.
	call.Arguments = strings.TrimSuffix(strings.TrimSpace(call.Arguments), "}") + ",}"
	return "the arguments were " + call.Arguments
}
