package wire

import (
	"cmp"

	"github.com/mishap-dev/mishap/tape/event"
)

// History says how the request's tool calls and results pair up, or is nil if
// it has neither. A result answers the latest call with its id, so ids may
// recur from turn to turn. Where either side lacks an id, it answers the first
// open call with its name.
//
// While the server holds history that Resolve has not supplied, no result
// counts as unasked: its call may be there.
func (r *Request) History() *event.History {
	p := pair(r.Messages)
	if r.refers() && !r.resolved {
		p.history.Unasked = nil
	}
	if len(p.calls) == 0 && p.history.Unasked == nil {
		return nil
	}
	history := p.history
	history.Calls = len(p.calls)
	for _, call := range p.calls {
		if label := cmp.Or(call.id, call.name); call.results == 0 {
			history.Unanswered = append(history.Unanswered, label)
		} else if call.results > 1 {
			history.Repeated = append(history.Repeated, label)
		}
	}
	return &history
}

type pairing struct {
	history event.History
	calls   []askedCall
	open    map[callKey]int // the call that a result with this key answers
}

type askedCall struct {
	id, name string
	results  int
	next     [2]int // in the same turn, with the same id and with the same name; 0 for none
}

type callKey struct {
	by    int
	value string
}

const (
	byID = iota
	byName
)

func pair(messages []Message) (p pairing) {
	for _, message := range messages {
		if len(message.Calls) > 0 {
			p.ask(message.Calls)
		}
		for _, result := range message.Results {
			p.answer(result)
		}
	}
	return p
}

func (p *pairing) ask(calls []event.ToolCall) {
	if p.open == nil {
		p.open = map[callKey]int{}
	}
	first := len(p.calls)
	for _, call := range calls {
		p.calls = append(p.calls, askedCall{id: call.ID, name: call.Name})
	}
	for at := len(p.calls) - 1; at >= first; at-- {
		call := &p.calls[at]
		for _, key := range [...]callKey{{byID, call.id}, {byName, call.name}} {
			if next := p.open[key]; next > at {
				call.next[key.by] = next
			}
			p.open[key] = at
		}
	}
}

func (p *pairing) answer(result ToolResult) {
	key := callKey{byID, result.ID}
	at, found := p.open[key]
	if !found || result.ID == "" && result.Name != "" {
		key = callKey{byName, result.Name}
		at, found = p.open[key]
		found = found && (result.ID == "" || p.calls[at].id == "")
	}
	if !found {
		p.history.Unasked = append(p.history.Unasked, cmp.Or(result.ID, result.Name))
		return
	}
	for p.calls[at].results > 0 && p.calls[at].next[key.by] != 0 {
		at = p.calls[at].next[key.by]
	}
	p.open[key] = at
	p.calls[at].results++
}
