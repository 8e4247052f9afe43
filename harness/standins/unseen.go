package standins

import (
	"fmt"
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
		return touch.Sort(events, nil, nil, tape.Rules{}) // the rules are refused where they are read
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

// Verifiable lists the unseen effects that a verify command can look at: those in a database or in a live service.
func (s *Set) Verifiable(live []string) (subjects []string) {
	survey := Touches(s.Events, s.Header.Rules)
	isElsewhere := func(t event.Touch) bool {
		return t.Act != event.Send || !slices.Contains(live, t.Variable) && !slices.Contains(live, t.Target)
	}
	for _, group := range survey.Unseen {
		if !slices.ContainsFunc(group.Touches, isElsewhere) {
			subjects = append(subjects, group.Subject())
		}
	}
	for _, table := range survey.Tables {
		if table.Uncounted != "" {
			subjects = append(subjects, table.Uncounted)
		}
	}
	return subjects
}

// Unverified leaves out the doubts that a run's verify command answers for.
func Unverified(header *tape.Header, doubts []event.Doubt) []event.Doubt {
	return slices.DeleteFunc(slices.Clone(doubts), func(d event.Doubt) bool {
		return d.Code == event.CodeUnseenEffect && slices.Contains(header.Verified, d.Subject)
	})
}

// UnrecordedTables doubts each table that a baseline seems to have effects in, and that its recording lacks.
func UnrecordedTables(header *tape.Header, baseline []event.Event) (doubts []event.Doubt) {
	recorded := touch.Survey{Tables: touch.Tables(header.Recording, header.Rules)}
	for _, table := range touch.Tables(baseline, header.Rules) {
		if table.Effects && recorded.Table(table.Name).Name == "" && len(header.Recording) > 0 {
			doubts = append(doubts, event.Doubt{
				Code: event.CodeUnseenEffect, Subject: table.Name,
				Reason: "the agent wrote to the table " + table.Name + ", which its recording lacks, so mishap cannot judge that",
				Remedy: fmt.Sprintf("Record it again. If that table is only its own store, "+
					"say so in mishap.yaml: bookkeeping: [%q]", table.Name),
			})
		}
	}
	return doubts
}
