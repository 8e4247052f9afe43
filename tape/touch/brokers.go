package touch

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// brokers are those from which a worker takes its tasks.
type brokers []event.Broker

func brokersIn(events []event.Event) brokers {
	for i := range events {
		if d := events[i].Delivery; d != nil && len(d.Brokers) > 0 {
			return d.Brokers
		}
	}
	return nil
}

// explain reports whether a touch is a worker's talk with its broker: a poll, a lock or a result.
// In the span of a tool that made no call, it may as well be what that tool does.
func (all brokers) explain(t *event.Touch, in *Span) bool {
	return t.Act != event.UseDatabase && (in == nil || in.allSeen()) && slices.ContainsFunc(all, func(b event.Broker) bool {
		return b.IsAt(t.Target) || b.Variable != "" && b.Variable == t.Variable
	})
}

// include reports whether a file is the worker's queue. As in explain, a tool that made no call must not have changed it.
func (all brokers) include(f *file, tools spans) bool {
	isFile := func(b event.Broker) bool {
		name, _ := database(b.Address)
		return b.File && name == f.name
	}
	return slices.ContainsFunc(all, isFile) && every(f.extents(tools), func(s *Span, _ extent) bool { return s.allSeen() })
}
