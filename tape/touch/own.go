package touch

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// An extent is the first and the last change to a file within a span.
type extent struct{ first, last int }

func (f *file) extents(all spans) map[*Span]extent {
	changed := map[*Span]extent{}
	for _, c := range f.changes {
		if span := all.at(c.n); span != nil {
			changed[span] = extent{cmp.Or(changed[span].first, c.n), c.n}
		}
	}
	return changed
}

// isOwn reports whether a file is the agent's record of its own work, and so no effect.
func (f *file) isOwn(all spans) bool {
	changed := f.extents(all)
	switch {
	case f.gone && len(changed) > 0:
		return false // a tool removed what was there before
	case IsLog(f.name), lockName.MatchString(f.name):
		return true
	case checkpointName.MatchString(f.name), f.has(event.HoldsConversation):
		// A database whose tables were not read may also hold the rows of a tool that did nothing else.
		return !f.journalled || every(changed, func(s *Span, _ extent) bool { return s.allSeen() })
	case cacheName.MatchString(f.name):
		return !f.has(event.HoldsArguments) || every(changed, func(s *Span, _ extent) bool { return s.allSeen() })
	case f.readAfter == 0:
		return false // state is kept in order to be read
	}
	named := stateName.MatchString(f.name)
	if len(changed) == 0 {
		return named
	}
	if several := len(all) > 1; several && len(changed) == len(all) && (named || f.has(event.HoldsToolNames)) {
		return true // it is saved whatever the tool
	}
	if f.isBookkeeping(all, changed) {
		return true
	}
	// A journal guards the writes that mishap sees.
	return every(changed, func(s *Span, e extent) bool {
		return f.readAfter < s.FirstWrite && (named || e.first < s.FirstWrite && s.FirstWrite < e.last)
	})
}

// isBookkeeping reports whether a file follows the run and not its tools: it is saved before the first tool call
// and after the last, has none of their arguments, and the tools that ran meanwhile did their work by calls.
func (f *file) isBookkeeping(all spans, changed map[*Span]extent) bool {
	first, last := f.changes[0], f.changes[len(f.changes)-1]
	afterAll := !slices.ContainsFunc(all, func(s Span) bool { return s.To > last.n })
	return first.n < all[0].From && afterAll && !f.has(event.HoldsArguments) &&
		every(changed, func(s *Span, _ extent) bool { return s.allSeen() })
}

func every(changed map[*Span]extent, test func(*Span, extent) bool) bool {
	for span, e := range changed {
		if !test(span, e) {
			return false
		}
	}
	return true
}

// isLateEffect reports whether what went into a file outside any tool call may be an effect all the
// same: a tool's, buffered or queued, or that of an agent whose own code acts. A file that is written
// anew at the end is not, since a repeat would change nothing.
func (f *file) isLateEffect(all spans) bool {
	grows := f.journalled || slices.ContainsFunc(f.changes, func(c change) bool { return c.act == event.AppendFile })
	if len(all) == 0 {
		return grows
	}
	last := f.changes[len(f.changes)-1]
	openedEarly := f.changes[0].n < all[len(all)-1].From && last.act == event.WriteFile && last.n > all[0].From
	return (grows || openedEarly) && f.has(event.HoldsArguments) && !f.has(event.HoldsAnswer)
}
