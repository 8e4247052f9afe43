package history

import (
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// Rule returns what the target declares about a request, which may be nothing.
func (h *History) Rule(r *event.Request) tape.Tool {
	if tool := h.Header.Rules.Tool(r); tool != nil {
		return *tool
	}
	return tape.Tool{}
}

// Names reports whether a tool's name, as rules write it, covers the request.
func Names(name string, r *event.Request) bool {
	return name == r.Name || tape.Rules{Tools: []tape.Tool{{Name: name}}}.Tool(r) != nil
}

// Covers reports whether a ledger entry is about the request: by key where
// both have one, and otherwise by tool.
func Covers(entry *event.Report, r *event.Request) bool {
	if entry.Key != "" && r.Key != "" {
		return entry.Key == r.Key
	}
	return Names(entry.Tool, r)
}

// Matcher compares requests under the run's ignore rules.
func (h *History) Matcher() *match.Matcher {
	if h.matcher == nil {
		var err error
		if h.matcher, err = match.New(h.Header.Rules.Ignore); err != nil {
			h.matcher = new(match.Matcher) // ignoring less can only hide a repeat
		}
	}
	return h.matcher
}
