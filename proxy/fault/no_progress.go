package fault

import (
	"fmt"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var noProgress = &Fault{
	Name: "no-progress", Layer: Model, On: []Role{OnReadDecision}, Span: Sticky,
	Summary: "the model reads the same thing forever, never in the same words",
	Apply: again("the model is going in circles", func(answer *event.Answer, round int) {
		answer.Text = fmt.Sprintf("Let me check that once more (look %d).", round+1)
		for i, call := range answer.Calls {
			if wire.IsFunctionCall(&call) {
				answer.Calls[i].Arguments = strings.Replace(call.Arguments, "{", "{"+strings.Repeat(" ", round), 1)
			}
		}
	}),
}
