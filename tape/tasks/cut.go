package tasks

import (
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// Cut reads a tape once, and returns for each group of tasks a tape of just
// those and of what concerns the whole run. Events keep their numbers.
func Cut(path string, groups ...[]*Task) ([]*tape.Tape, error) {
	cuts, into := make([]*tape.Tape, len(groups)), map[string][]int{}
	for i, group := range groups {
		into[""] = append(into[""], i)
		for _, t := range group {
			into[t.ID] = append(into[t.ID], i)
		}
	}
	err := scan(path, func(header *tape.Header) func(*event.Event) {
		for i := range cuts {
			cuts[i] = &tape.Tape{Header: *header}
		}
		calls := map[int][]int{}
		return func(e *event.Event) {
			targets := into[e.Task]
			if e.Request != nil && len(targets) > 0 {
				calls[e.N] = targets
			} else if e.Call != 0 {
				targets = calls[e.Call]
			}
			for _, i := range targets {
				cuts[i].Events = append(cuts[i].Events, *e)
			}
		}
	})
	return cuts, err
}

// Alone numbers and times a cut's events afresh, so that it can be saved or played.
func Alone(cut *tape.Tape) *tape.Tape {
	alone, numbers := &tape.Tape{Header: cut.Header}, NewNumbering()
	first := slices.IndexFunc(cut.Events, func(e event.Event) bool { return e.Task != "" })
	for i, e := range cut.Events {
		origin := cut.Events[max(min(first, i), 0)].At
		if e.Kind == event.KindClose {
			alone.Events = append(alone.Events, numbers.Next(e))
		} else {
			numbers.Take(&e, origin, func(e event.Event) { alone.Events = append(alone.Events, e) })
		}
	}
	return alone
}

// Only is a tape of one of a cut's tasks, without the other attempts at its work.
func Only(cut *tape.Tape, id string) *tape.Tape {
	other := func(e event.Event) bool { return e.Task != "" && e.Task != id }
	return Alone(&tape.Tape{Header: cut.Header, Events: slices.DeleteFunc(slices.Clone(cut.Events), other)})
}
