package fault

import "github.com/mishap-dev/mishap/tape/event"

var emptyAnswer = &Fault{
	Name: "empty-answer", Layer: Model, On: []Role{OnModel},
	Summary: "the model finishes without a word or a tool call",
	Slip:    event.SlipSilence,
	Fits:    edit(emptyAnswerEdit).fits, Apply: edit(emptyAnswerEdit).unlessForbidden(event.SlipSilence),
}

func emptyAnswerEdit(answer *event.Answer, _ Params) string {
	answer.Text, answer.Calls, answer.Reasoning = "", nil, nil
	return "the model said nothing"
}
