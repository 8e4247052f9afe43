package search

import (
	"slices"

	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// newlyUnseen doubts what a baseline touched and its recording did not, as
// when a tool has changed since, or the tape was imported.
func (p *played) newlyUnseen() []event.Doubt {
	events := p.copyEvents()
	doubts := append(standins.Unverified(&p.Header, standins.Touches(events, p.header.Rules).Doubts()),
		standins.UnrecordedTables(&p.Header, events)...)
	return slices.DeleteFunc(doubts, func(doubt event.Doubt) bool {
		return slices.ContainsFunc(p.Doubts, func(known event.Doubt) bool { return known.Subject == doubt.Subject })
	})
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
	return standins.Unverified(header, standins.Touches(events, header.Rules).Doubts()), nil
}
