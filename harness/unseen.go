package harness

import (
	"slices"

	"github.com/mishap-dev/mishap/fixtures/standin"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// Touches sorts what an agent did in a good run besides its calls.
func Touches(events []event.Event, rules tape.Rules) touch.Survey {
	if !slices.ContainsFunc(events, func(e event.Event) bool { return e.Touch != nil }) {
		return touch.Survey{}
	}
	recording, err := standin.NewRecording(events, rules)
	if err != nil {
		return touch.Sort(events, nil) // the rules are refused where they are read
	}
	return recording.Touches()
}

// newlyUnseen doubts what a baseline touched and its recording did not, as
// when a tool has changed since, or the tape was imported.
func (p *played) newlyUnseen() []event.Doubt {
	events := make([]event.Event, len(p.events))
	for i, e := range p.events {
		events[i] = *e
	}
	return slices.DeleteFunc(Touches(events, p.header.Rules).Doubts(), func(doubt event.Doubt) bool {
		return slices.ContainsFunc(p.Doubts, func(known event.Doubt) bool { return known.Subject == doubt.Subject })
	})
}

// Unwatched doubts each tool that made no call, for a system on which neither
// the recording nor a baseline can show that it did nothing else.
func (s *StandIns) Unwatched() (doubts []event.Doubt) {
	if s.plan == nil || touch.Watched(s.Events) {
		return nil
	}
	for _, tool := range s.plan.InProcessTools() {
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

// unseenOn doubts what the good run behind a tape touched. It reads the tape whole only if that itself has touches.
func unseenOn(path string, header *tape.Header, touched bool) ([]event.Doubt, error) {
	events := header.Recording
	if len(events) == 0 && touched {
		whole, err := tape.ReadFile(path)
		if err != nil {
			return nil, err
		}
		events = whole.Events
	}
	return Touches(events, header.Rules).Doubts(), nil
}
