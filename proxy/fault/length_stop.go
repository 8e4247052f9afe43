package fault

import "github.com/mishap-dev/mishap/tape/event"

var lengthStop = &Fault{
	Name: "length-stop", Layer: Model, On: []Role{OnModel},
	Summary: "the answer is cut by the token limit, and says so",
	Fits:    edit(lengthStopEdit).fits, Apply: edit(lengthStopEdit).apply,
}

func lengthStopEdit(answer *event.Answer, _ Params) string {
	answer.Finish = event.FinishLength
	return "the token limit cut the answer " + cutContent(answer)
}
