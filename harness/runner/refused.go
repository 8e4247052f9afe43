package runner

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// explainForCopy amends the doubt about a copy that fell short of the recording, since its new id may be the cause.
func explainForCopy(doubt *event.Doubt, task Task, ended *event.Event) *event.Doubt {
	shortfalls := []event.Code{event.CodeNoCall, event.CodeStoppedEarly, event.CodeFailedAtStart, event.CodeAgentFailed}
	if !slices.Contains(shortfalls, doubt.Code) {
		return doubt
	}
	const remedy = "If the agent checks that value, set drill.id in mishap.yaml to a recorded value, " +
		"or a part of one, that is free to change."
	amended, swap := *doubt, "new ids"
	if task.Renames != "" {
		swap = fmt.Sprintf("%s in place of %s", task.Alias, task.Renames)
	}
	if ended != nil && ended.Claim != nil && ended.Claim.Status != 0 {
		amended.Code, amended.Subject = event.CodeCopyRefused, task.Renames
		amended.Reason = fmt.Sprintf("with no fault, the service did not carry out a copy of the task with %s; "+
			"it answered %s", swap, answers.Quote(ended.Claim))
		amended.Remedy = remedy + " If `mishap run` cannot play the task as recorded either, start there."
	} else if task.Renames != "" {
		amended.Remedy += fmt.Sprintf(" This task is a copy, with %s. %s", swap, remedy)
	}
	return &amended
}
