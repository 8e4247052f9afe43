package standins

import (
	"slices"

	"github.com/mishap-dev/mishap/fixtures/plan"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// Touches sorts what an agent did in a good run besides its calls.
func Touches(events []event.Event, rules tape.Rules) touch.Survey {
	if !touch.Any(events) {
		return touch.Survey{}
	}
	recording, err := plan.Compile(events, rules)
	if err != nil {
		return touch.Sort(events, nil) // the rules are refused where they are read
	}
	return recording.Touches
}

// Unwatched doubts each tool that made no call, for a system on which neither
// the recording nor a baseline can show that it did nothing else.
func (s *Set) Unwatched() (doubts []event.Doubt) {
	if touch.Watched(s.Events) {
		return nil
	}
	for _, tool := range s.InProcessTools() {
		if !slices.ContainsFunc(s.Doubts, func(d event.Doubt) bool { return d.Subject == tool }) {
			doubts = append(doubts, event.Doubt{
				Code: event.CodeUnseenEffect, Subject: tool,
				Reason: "the tool " + tool + " made no call, and this system does not let mishap see what else it did",
				Remedy: "Record on Linux, where a tool that touches nothing needs no word. " + touch.HowToAccept(tool),
			})
		}
	}
	return doubts
}
