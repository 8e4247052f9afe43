package touch

import "slices"

// A Span is the part of a tape in which the tool calls of one answer ran.
type Span struct {
	From, To int // the events before and after
	Tools    []Tool
	// FirstWrite is the first request in it that writes, or zero.
	FirstWrite int
}

// A Tool is one tool call.
type Tool struct {
	Name string
	// Seen means that it made a call.
	Seen bool
}

// suspects are the tools that could have done something in the span. Calls of
// one answer can run at once, so that is all of them. There are none in a nil span.
func (s *Span) suspects() (names []string) {
	if s == nil {
		return nil
	}
	for _, tool := range s.Tools {
		names = append(names, tool.Name)
	}
	return names
}

func (s *Span) allSeen() bool {
	return !slices.ContainsFunc(s.Tools, func(t Tool) bool { return !t.Seen })
}

type spans []Span

// at returns the innermost span that holds an event, or nil.
func (all spans) at(n int) *Span {
	for i := range slices.Backward(all) {
		if all[i].From < n && n < all[i].To {
			return &all[i]
		}
	}
	return nil
}
