package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// breaks notes that the history breaks one of the provider's own rules, in the message at a place
// in the wire's list. Decoders call it, since the neutral form drops much of what those rules are about.
func (r *Request) breaks(rule event.Code, of string, at int) {
	r.broken = append(r.broken, event.Flaw{Code: rule, Of: strings.Clone(of), At: at})
}

// A refuser is an encoder that knows how its provider takes each flaw.
type refuser interface {
	refuse(request *Request, flaw event.Flaw) (_ Response, refused bool)
}

// Refuse returns the provider's reply to a history with a flaw, or reports that it accepts that.
func (r *Request) Refuse(flaw event.Flaw) (_ Response, refused bool) {
	switch codec := r.Codec.(type) {
	case refuser:
		return codec.refuse(r, flaw)
	case Encoder:
		return codec.EncodeFailure(r, Failure{Problem: BadRequest}), flaw.Code != event.CodeResultRepeated
	}
	return Response{}, false
}

// History says what is wrong with the request's history, or is nil if it has
// no tool call, no result and no flaw.
//
// A result answers the latest call with its id, so ids may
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
	if len(p.calls) == 0 && p.history.Unasked == nil && r.broken == nil {
		return nil
	}
	history := p.history
	history.Calls, history.Broken = len(p.calls), slices.Clone(r.broken)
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
