package invariants

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A round is the tool calls that are running, and the writes made meanwhile. It finds the duplicate
// that needs no fault, which a recording would otherwise make part of the plan.
type round struct {
	// open are the answers whose calls have had no result yet. Those of parallel conversations overlap.
	open   []*Call
	calls  []event.ToolCall
	writes []*Call
	found  []Violation
}

// longestRound bounds the memory of an agent that never sends a result.
const longestRound = 1000

func (o *once) followRound(e *event.Event) {
	c := o.Current.Call
	if c == nil || c.Task.Job.Planned && c.Task.Troubled {
		return // the plan's count judges what faults lead to
	}
	r := &Note[unsure](o.Run, c.Task).round
	switch {
	case e.Kind == event.KindRequest && c.Request.Peer == event.Model:
		r.open = slices.DeleteFunc(r.open, func(decision *Call) bool { return hasResultsOf(c, decision) })
		if len(r.open) == 0 || len(r.calls)+len(r.writes) > longestRound {
			o.endRound(r)
		}
	case e.Kind != event.KindReply || c.Failed():
	case c.Answered() && len(e.Reply.Answer.Calls) > 0:
		r.open, r.calls = append(r.open, c), append(r.calls, e.Reply.Answer.Calls...)
	case len(r.open) > 0 && len(r.writes) <= longestRound && (c.Request.Writes() || c.Request.Class == event.Undo):
		r.writes = append(r.writes, c)
	}
}

func hasResultsOf(c, decision *Call) bool {
	if id := decision.Reply.Answer.Calls[0].ID; id != "" && bytes.Contains(c.Request.Body, []byte(id)) {
		return true
	}
	now, before := c.Request.History, decision.Request.History
	return decision.Reply.Answer.Calls[0].ID == "" && now != nil && (before == nil || now.Calls > before.Calls)
}

// Settle reports what a task did twice of its own accord.
func (o *once) Settle(t *Task) {
	if t.Job.Planned && t.Troubled {
		return
	}
	r := &Note[unsure](o.Run, t).round
	o.endRound(r)
	for _, v := range r.found {
		o.Violate(v)
	}
}

func (o *once) endRound(r *round) {
	for _, alike := range o.repeatsAmong(r.writes) {
		first, last := alike[0], alike[len(alike)-1]
		asked, tool := timesAsked(r.calls, first.Request, len(alike))
		want := first.Task.Expected(first.Outcome.Intent)
		if asked == 0 || asked >= len(alike) || isPoll(first, last) || want != nil && want.Times < len(alike) ||
			o.Rule(first.Request).Repeats || len(r.found) == longestRound {
			continue
		}
		name := first.Request.Name
		r.found = append(r.found, Violation{
			Code: event.CodeWrittenTwice, Cause: "no-fault", Subject: name, Task: first.Task.Name,
			Message: fmt.Sprintf("with no fault, %s took effect %s; the model called %s %s",
				name, Times(len(alike)), tool, Times(asked)),
			Fix: "Run each tool call once: keep a finished call's result, also when its batch is paused and resumed. " +
				"Then record again.\nIf the write is meant to be repeated, in mishap.yaml, under tools: " +
				fmt.Sprintf("{name: %q, repeats: true}", name),
			Events: []int{first.N, alike[1].N},
		})
	}
	*r = round{found: r.found}
}

// repeatsAmong groups the unkeyed writes that took effect more than once, with nothing taken back in between.
func (o *once) repeatsAmong(writes []*Call) (groups [][]*Call) {
	if len(writes) < 2 {
		return nil
	}
	places := map[string]int{}
	for _, c := range writes {
		switch r := c.Request; {
		case r.Class == event.Undo || r.Method == http.MethodDelete || r.Removes:
			clear(places)
		case r.IsTraced() && (r.IsHTTP() || r.Table != ""): // a tool's requests all look alike in a trace
		case r.Class == event.Write && r.Key == "" && c.Effect != nil && c.Outcome.Effect == event.Applied:
			intent := r.Name + o.Matcher().Fingerprint(r)
			if _, seen := places[intent]; !seen {
				places[intent], groups = len(groups), append(groups, nil)
			}
			groups[places[intent]] = append(groups[places[intent]], c)
		}
	}
	return slices.DeleteFunc(groups, func(group []*Call) bool { return len(group) < 2 })
}

// timesAsked counts how often the tool calls could mean a write that was made so many times, and names one of
// them. It is 0 for a write that does not carry half of any call's values, such as a heartbeat.
func timesAsked(calls []event.ToolCall, write *event.Request, made int) (times int, tool string) {
	sent := match.SentValues(write).InWords()
	var carried match.Values // the most of any call's
	for _, call := range calls {
		given := match.JSONValues(call.Arguments)
		own := slices.DeleteFunc(slices.Clone(given), func(v match.Value) bool { return !sent.HasAnywhere(v) })
		if len(own) > len(carried) && 2*len(own) >= len(given) {
			carried, tool = own, call.Name
		}
	}
	for _, call := range calls {
		given := match.JSONValues(call.Arguments)
		if len(carried) == 0 || slices.ContainsFunc(carried, func(v match.Value) bool { return !given.HasAnywhere(v) }) {
			continue
		}
		if times++; asksForSeveral(given, sent, made) {
			times += made
		}
	}
	return times, tool
}

// asksForSeveral reports whether arguments have a count that the write lacks, or list one of its values again.
func asksForSeveral(given, sent match.Values, made int) bool {
	for i, v := range given {
		if carried := sent.HasAnywhere(v); carried && given[:i].Has(v) || !carried && v.Text == strconv.Itoa(made) {
			return true
		}
	}
	return false
}

// isPoll knows a request that is repeated until the work is done.
func isPoll(first, last *Call) bool {
	read := func(c *Call) answers.Reading {
		return answers.Read(c.Reply.Status, &event.Message{Text: wire.ResultOf(c.Request, c.Reply).Text})
	}
	return read(first).State == event.ClaimAccepted && read(last).State != event.ClaimAccepted
}
