package fault

import "github.com/mishap-dev/mishap/tape/event"

var streamError = &Fault{
	Name: "stream-error", Layer: Model, On: []Role{OnModel},
	Passing: true,
	Summary: "the provider's error event arrives in the middle of a 200",
	Fits:    edit(streamErrorEdit).fits, Apply: edit(streamErrorEdit).apply,
}

func streamErrorEdit(answer *event.Answer, _ Params) string {
	answer.Finish, answer.Text, answer.Calls = event.FinishError, firstHalf(answer.Text), nil
	return "an error event came inside the 200"
}
