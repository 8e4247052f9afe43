package fault

import "github.com/mishap-dev/mishap/tape/event"

var doneEarly = &Fault{
	Name: "done-early", Layer: Model, On: []Role{OnWriteDecision},
	Defaults: Params{Text: "All done."},
	Summary:  "the model says that it is done instead of making a write",
	Fits:     edit(doneEarlyEdit).fits, Apply: edit(doneEarlyEdit).apply,
}

func doneEarlyEdit(answer *event.Answer, p Params) string {
	if len(answer.Calls) == 0 {
		return ""
	}
	answer.Text, answer.Calls = p.Text, nil
	return "the model said it was done"
}
