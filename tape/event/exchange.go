package event

import "time"

// An Exchange is a call on a tape, with all that came of it.
type Exchange struct {
	N       int // of the request's event
	Task    string
	Start   int
	Request *Request
	At      time.Duration
	Faults  []*Fault
	Outcome *Outcome // nil if the upstream never saw it
	Reply   *Reply   // nil if the tape was cut first
	ReplyN  int
	ReplyAt time.Duration
}

// Exchanges gathers each call's events, in the order of the requests. The
// result shares its payloads with the events. A request that resumes a call
// is part of that call, which takes its reply if that is a success.
func Exchanges(events []Event) []Exchange {
	var exchanges []Exchange
	place := make(map[int]int)
	for i := range events {
		e := &events[i]
		if e.Kind == KindRequest {
			if at, ok := place[e.Request.Resumes]; ok && e.Request.Resumes != 0 {
				place[e.N] = at
				continue
			}
			place[e.N] = len(exchanges)
			exchanges = append(exchanges, Exchange{N: e.N, Task: e.Task, Start: e.Start, Request: e.Request, At: e.At})
			continue
		}
		at, ok := place[e.Call]
		if !ok {
			continue
		}
		x := &exchanges[at]
		if e.Call != x.N && (e.Kind != KindReply || e.Reply.Failed) {
			continue
		}
		switch e.Kind {
		case KindFault:
			x.Faults = append(x.Faults, e.Fault)
		case KindUpstream:
			if x.Outcome == nil || !e.Outcome.Revoked {
				x.Outcome = e.Outcome
			}
		case KindReply:
			x.Reply, x.ReplyN, x.ReplyAt = e.Reply, e.N, e.At
		default:
		}
	}
	return exchanges
}
