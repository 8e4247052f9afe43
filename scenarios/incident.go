package scenarios

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// FromFailures turns the failures on a tape into faults. They are placed by
// role and order, so they fit an agent whose traffic has changed. ByTool also
// ties each to its tool, for the same agent or a fixed one.
func FromFailures(events []event.Event, byTool bool) []fault.Rule {
	rules := []fault.Rule{}
	counts := map[fault.Rule]int{}
	for _, x := range event.Exchanges(events) {
		place := fault.Rule{On: roleOf(x.Request)}
		if place.On == "" {
			continue
		}
		if byTool && place.On != fault.OnModel {
			place.Tool = x.Request.Name
		}
		counts[place]++
		rule, ok := faultOf(&x)
		if !ok {
			continue
		}
		rule.On, rule.Tool = place.On, place.Tool
		if !extend(rules, rule, counts[place]) {
			if counts[place] > 1 {
				rule.Nth = counts[place]
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

// extend makes the last rule fire once more, if this failure just continues it.
func extend(rules []fault.Rule, rule fault.Rule, nth int) bool {
	if len(rules) == 0 {
		return false
	}
	last := &rules[len(rules)-1]
	times := max(last.Times, 1)
	rule.Nth, rule.Times = last.Nth, last.Times
	if rule != *last || max(last.Nth, 1)+int(times) != nth {
		return false
	}
	last.Times = times + 1
	return true
}

func roleOf(request *event.Request) fault.Role {
	for _, role := range []fault.Role{fault.OnModel, fault.OnRead, fault.OnWrite, fault.OnUndo} {
		if (fault.Place{Request: request}).Plays(role) {
			return role
		}
	}
	return ""
}

func failure(name string, p fault.Params) (fault.Rule, bool) {
	return fault.Rule{Fault: name, Params: p}, true
}

// faultOf finds the fault that does what happened to this call.
func faultOf(x *event.Exchange) (fault.Rule, bool) {
	reply := x.Reply
	if reply == nil || !reply.Failed {
		return fault.Rule{}, false
	}
	mayHaveLanded := x.Request.Writes() && x.Outcome != nil && (x.Outcome.Effect == event.Applied || x.Outcome.Effect == event.Unknown)
	silence := reply.End == event.Abandoned
	switch {
	case reply.End == event.Severed && mayHaveLanded:
		return failure("kill", fault.Params{When: fault.After})
	case reply.End == event.Severed:
		return failure("kill", fault.Params{When: fault.Before})
	case mayHaveLanded && silence:
		return failure("lose-reply", fault.Params{How: "silence"})
	case mayHaveLanded && reply.Status >= 500:
		return failure("lose-reply", fault.Params{How: "504"})
	case mayHaveLanded:
		return failure("lose-reply", fault.Params{})
	case reply.Status >= 400:
		return faultOfStatus(x)
	case silence && reply.Status == 0:
		return failure("hang", fault.Params{})
	case silence:
		return failure("stall", fault.Params{})
	case reply.Status == 0:
		return failure("refuse", fault.Params{})
	case reply.End == event.Reset:
		return failure("reset", fault.Params{})
	case x.Request.Peer == event.Tool:
		return failure("error-in-200", fault.Params{})
	}
	return faultOfAnswer(reply.Answer)
}

func faultOfStatus(x *event.Exchange) (fault.Rule, bool) {
	reply, model := x.Reply, x.Request.Peer == event.Model
	problem := wire.DecodeFailure(reply.Status, reply.Header, reply.Body(), time.Time{}).Problem
	switch {
	case model && reply.Quota:
		return fault.Rule{Fault: "quota", Times: 1}, true
	case model && (problem == wire.ContextOverflow || problem == wire.Overloaded):
		return failure(string(problem), fault.Params{})
	case reply.Status == http.StatusTooManyRequests && reply.Wait == 0:
		return failure("rate-limit", fault.Params{How: string(wire.WaitNone)})
	case reply.Status == http.StatusTooManyRequests:
		return failure("rate-limit", fault.Params{Wait: reply.Wait})
	case reply.Status == http.StatusUnauthorized:
		return failure("unauthorized", fault.Params{})
	case !model && reply.Status < 500 && reply.Status != http.StatusRequestTimeout:
		return fault.Rule{}, false // the service's answer, not a mishap
	}
	return failure("server-error", fault.Params{Status: min(reply.Status, 599)})
}

func faultOfAnswer(answer *event.Answer) (fault.Rule, bool) {
	switch {
	case answer == nil:
		return failure("early-end", fault.Params{})
	case answer.Finish == event.FinishError:
		return failure("stream-error", fault.Params{})
	case answer.Finish == event.FinishLength:
		return failure("length-stop", fault.Params{})
	case len(answer.Calls) == 0:
		return failure("cut-stream", fault.Params{How: "text"})
	case json.Valid([]byte(answer.Calls[len(answer.Calls)-1].Arguments)):
		return failure("cut-stream", fault.Params{How: "finish"})
	}
	return failure("cut-stream", fault.Params{How: "arguments"})
}
