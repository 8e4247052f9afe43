package invariants

import (
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// rule returns what the target declares about a request, which may be nothing.
func (b *books) rule(r *event.Request) tape.Tool {
	if tool := b.header.Rules.Tool(r); tool != nil {
		return *tool
	}
	return tape.Tool{}
}

// names reports whether a tool's name, as rules write it, covers the request.
func names(name string, r *event.Request) bool {
	return name == r.Name || tape.Rules{Tools: []tape.Tool{{Name: name}}}.Tool(r) != nil
}

// undoes reports whether one call can compensate another, where no plan says.
func (b *books) undoes(undo, write *event.Request) bool {
	name := b.rule(undo).Undoes
	return name == "" || names(name, write)
}

// undoable reports whether an undo is declared for the effect.
func (b *books) undoable(effect *Effect) bool {
	if want := effect.Call.Task.expected(effect.Outcome.Intent); want != nil && want.Undoable {
		return true
	}
	return slices.ContainsFunc(b.header.Rules.Tools, func(tool tape.Tool) bool {
		return tool.Undoes != "" && names(tool.Undoes, effect.Call.Request)
	})
}

// covers reports whether a ledger entry is about the request: by key where
// both have one, and otherwise by tool.
func covers(entry *event.Report, r *event.Request) bool {
	if entry.Key != "" && r.Key != "" {
		return entry.Key == r.Key
	}
	return names(entry.Tool, r)
}
