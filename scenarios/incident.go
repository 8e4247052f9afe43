package scenarios

import (
	"slices"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/issuer"
	"github.com/mishap-dev/mishap/tape/tasks"
)

// An Incident is what went wrong on a tape, as faults. They are placed by role
// and order, so they fit an agent whose traffic has changed.
type Incident struct {
	Failures []Failure
	// Model is what the model did after failed tools, if that was always the same.
	Model event.Choice
}

// A Failure is a fault, with what else helps to find its place in another conversation.
type Failure struct {
	fault.Rule
	// call names the one that failed, and table what it wrote to.
	call, table string
	// issued is the model's tool that the call carried out or, for a model call, whose result it bore.
	issued string
	// repeats is how many of the matches before it were only made because of failures. It is -1 if that is unknown.
	repeats int
}

// Faults lists the incident's rules.
func (in *Incident) Faults() []fault.Rule {
	rules := make([]fault.Rule, len(in.Failures))
	for i, f := range in.Failures {
		rules[i] = f.Rule
	}
	return rules
}

// ReadIncident finds a tape's failed calls and crashes. For its own agent, or a fixed
// one, each is tied to its tool, and a tape that was played keeps its scenario's faults.
func ReadIncident(t *tape.Tape, ownAgent bool) *Incident {
	if played, err := Parse("", t.Header.Scenario); ownAgent && err == nil && len(played.Faults) > 0 {
		in := &Incident{Model: played.Model}
		for _, rule := range played.Faults {
			in.Failures = append(in.Failures, Failure{Rule: rule, repeats: -1})
		}
		return in
	}
	index := tasks.NewIndex(&t.Header)
	for i := range t.Events {
		index.Observe(&t.Events[i])
	}
	index.End()
	restarts := index.Restarts()

	r := reading{byTool: ownAgent, counts: map[fault.Rule]int{}, repeats: map[fault.Rule]int{}, choices: map[string]event.Choice{}}
	calls := slices.DeleteFunc(event.Exchanges(t.Events), func(x event.Exchange) bool { return roleOf(x.Request) == "" })
	for i := range calls {
		crashed := false
		for ; len(restarts) > 0 && i+1 < len(calls) && restarts[0] <= calls[i+1].N; restarts = restarts[1:] {
			crashed = true
		}
		r.take(&calls[i], crashed)
	}
	return r.incident()
}

// A reading goes through an incident's calls in order.
type reading struct {
	byTool   bool
	failures []Failure
	// counts and repeats are by place.
	counts, repeats map[fault.Rule]int
	restarted       bool
	// issued are the tool calls of the last answer, and failed names those whose last request failed.
	issued []*issuer.Call
	failed []string
	// choices holds what the model first did after each tool failed.
	choices map[string]event.Choice
}

func (r *reading) take(x *event.Exchange, crashed bool) {
	place := fault.Rule{On: roleOf(x.Request)}
	if r.byTool && (fault.Place{Request: x.Request}).Plays(fault.OnTool) && !x.Request.InDatabase() {
		place.Tool = x.Request.Name
	}
	r.counts[place]++
	f := Failure{call: x.Request.Name, table: x.Request.Table, issued: r.issuerOf(x.Request), repeats: r.repeats[place]}
	if r.restarted {
		f.repeats = -1
	}
	rule, failed := fault.Like(x)
	// A call that was open when the agent died has not failed by itself.
	if crashed && (!failed || x.Reply.End == event.Abandoned) {
		rule, failed = fault.Rule{Fault: "kill", Params: fault.Params{When: fault.After}}, true
	}
	if failed {
		f.Rule = rule
		r.add(f, place)
	}
	if crashed && rule.Fault != "kill" {
		r.failures = append(r.failures, Failure{repeats: -1, Rule: fault.Rule{
			Fault: "kill", On: fault.OnCall, Then: true, Params: fault.Params{When: fault.Before},
		}})
	}
	r.follow(x, place, f.issued)
	if crashed {
		r.restarted, r.failed = true, nil
	}
}

func (r *reading) issuerOf(request *event.Request) string {
	if len(r.issued) == 0 {
		return ""
	}
	i := 0
	if request.Peer != event.Model {
		i, _ = issuer.Of(r.issued, request, nil)
	}
	return r.issued[max(i, 0)].Name
}

// add makes the last fault fire once more, if this failure just continues it.
func (r *reading) add(f Failure, place fault.Rule) {
	f.On, f.Tool = place.On, place.Tool
	nth := r.counts[place]
	if n := len(r.failures); n > 0 {
		last, same := &r.failures[n-1].Rule, f.Rule
		same.Nth, same.Times = last.Nth, last.Times
		if times := max(last.Times, 1); same == *last && max(last.Nth, 1)+int(times) == nth {
			last.Times = times + 1
			return
		}
	}
	if nth > 1 {
		f.Nth = nth
	}
	r.failures = append(r.failures, f)
}

// follow notes what the model does about failed tools.
func (r *reading) follow(x *event.Exchange, place fault.Rule, issued string) {
	failed := x.Reply == nil || x.Reply.Failed
	if failed {
		r.repeats[place]++
	}
	if x.Request.Peer != event.Model {
		if r.failed = slices.DeleteFunc(r.failed, func(name string) bool { return name == issued }); failed {
			r.failed = append(r.failed, issued)
		}
		return
	}
	if failed || x.Reply.Answer == nil {
		return
	}
	calls := x.Reply.Answer.Calls
	for _, name := range r.failed {
		var choice event.Choice
		if slices.ContainsFunc(calls, func(c event.ToolCall) bool { return c.Name == name }) {
			choice = event.Retries
			r.repeats[place]++
		} else if len(calls) == 0 {
			choice = event.GivesUp
		}
		if _, known := r.choices[name]; !known {
			r.choices[name] = choice
		}
	}
	r.issued, r.failed = nil, nil
	for _, call := range calls {
		r.issued = append(r.issued, &issuer.Call{ToolCall: call})
	}
}

func (r *reading) incident() *Incident {
	in, first := &Incident{Failures: r.failures}, true
	for _, choice := range r.choices {
		if first {
			in.Model, first = choice, false
		} else if choice != in.Model {
			in.Model = ""
		}
	}
	return in
}

// roleOf is empty for a call that no fault can stand for.
func roleOf(request *event.Request) fault.Role {
	switch {
	case request.Table != "" && request.Peer == event.Store:
		return fault.OnCommit
	case request.Table != "":
		return fault.OnEffectCommit
	case request.InDatabase():
		return fault.OnStore
	}
	for _, role := range []fault.Role{fault.OnModel, fault.OnRead, fault.OnWrite, fault.OnUndo} {
		if (fault.Place{Request: request}).Plays(role) {
			return role
		}
	}
	return ""
}
