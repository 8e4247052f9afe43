package tape

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// Exchanges gathers each call's events, in the order of the requests. The
// result shares its payloads with the events, and Call.Model is left nil.
func Exchanges(events []event.Event) []Exchange {
	var exchanges []Exchange
	place := make(map[int]int)
	for i := range events {
		e := &events[i]
		if e.Kind == event.KindRequest {
			place[e.N] = len(exchanges)
			exchanges = append(exchanges, Exchange{Call: callOf(e), At: e.At})
			continue
		}
		at, ok := place[e.Call]
		if !ok {
			continue
		}
		x := &exchanges[at]
		switch e.Kind {
		case event.KindFault:
			x.Faults = append(x.Faults, e.Fault)
		case event.KindUpstream:
			x.Outcome = e.Outcome
		case event.KindReply:
			x.Reply, x.ReplyN, x.ReplyAt = e.Reply, e.N, e.At
		default:
		}
	}
	return exchanges
}

func callOf(e *event.Event) Call {
	return Call{N: e.N, Task: e.Task, Start: e.Start, Request: e.Request}
}

// Redescribe is [Exchanges] with every call described afresh under these
// rules, and Call.Model filled in. The events are not changed.
func Redescribe(events []event.Event, rules Rules) []Exchange {
	describer := NewDescriber(rules)
	describer.Learn(events)
	exchanges := Exchanges(events)
	for i := range exchanges {
		x := &exchanges[i]
		request := *x.Request
		x.Request = &request
		describer.Request(&x.Call)
		if x.Reply == nil {
			continue
		}
		reply := *x.Reply
		describer.Reply(&x.Call, &reply, time.Time{})
		// A wait given as a date meant something only on the clock of its day.
		reply.Wait = x.Reply.Wait
		x.Reply = &reply
	}
	return exchanges
}
