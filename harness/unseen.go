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
