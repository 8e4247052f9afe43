package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A story puts a run's events into words, the same in every format. The words
// hold text from the tape as it is: each format makes that safe.
type story struct {
	events []event.Event
	calls  map[int]*event.Exchange
	landed map[int]landing // by call
	// tasksOf holds the tasks of each start, and crowded means that the starts have more than one among them.
	tasksOf map[int][]string
	crowded bool
}

// A landing says how a call's effect was applied.
type landing struct {
	times int  // a network can deliver one call twice
	again bool // the effect was already in place
	late  bool // after the call had ended
}

func newStory(events []event.Event) *story {
	s := &story{events: events, calls: map[int]*event.Exchange{}, landed: map[int]landing{}, tasksOf: map[int][]string{}}
	exchanges := event.Exchanges(events)
	for i := range exchanges {
		s.calls[exchanges[i].N] = &exchanges[i]
	}
	standing := map[[2]string]bool{}
	tasks := map[string]bool{}
	for _, e := range events {
		if e.Launch != nil {
			s.tasksOf[e.Start] = e.Launch.Tasks
			for _, task := range e.Launch.Tasks {
				tasks[task] = true
			}
		}
		call := s.calls[e.Call]
		if e.Kind != event.KindUpstream || call == nil {
			continue
		}
		effect := [2]string{call.Task, cmp.Or(e.Outcome.Intent, call.Request.URL+string(call.Request.Body))}
		switch e.Outcome.Effect {
		case event.Applied:
			late := call.Reply != nil && e.N > call.ReplyN && call.Request.Table == "" // a row is due only at its commit
			s.landed[call.N] = landing{times: s.landed[call.N].times + 1, again: standing[effect], late: late}
			standing[effect] = true
		case event.Undone:
			delete(standing, effect)
		default:
		}
	}
	s.crowded = len(tasks) > 1
	return s
}

// callOf returns the call that an event belongs to, or nil.
func (s *story) callOf(e *event.Event) *event.Exchange {
	if e.Kind == event.KindRequest {
		return s.calls[e.N]
	}
	return s.calls[e.Call]
}

func failed(reply *event.Reply) bool { return reply.Failed || reply.End != event.Whole }

// asked says what the agent sent.
func asked(request *event.Request) string {
	if request.Peer == event.Model {
		return strings.TrimSpace("model " + request.Name)
	}
	if request.Table != "" {
		return joinSet(" ", request.Name, brief([]byte(gjson.GetBytes(request.Body, "values").Raw)))
	}
	if len(request.Body) == 0 {
		if address, err := url.Parse(request.URL); err == nil && address.RawQuery != "" {
			return request.Name + "?" + address.RawQuery
		}
	}
	if request.Wire != "" && request.Class == event.Protocol {
		return request.Name
	}
	return joinSet(" ", request.Name, brief([]byte(wire.Arguments(request))))
}

// brief puts a body on one line.
func brief(body []byte) string {
	var compact bytes.Buffer
	switch {
	case !utf8.Valid(body):
		return "(" + format.Count(len(body), "byte") + " of binary data)"
	case json.Compact(&compact, body) == nil:
		return compact.String()
	}
	return strings.Join(strings.Fields(string(body)), " ")
}

// effect says what a call changed upstream, if anything.
func (s *story) effect(call *event.Exchange) string {
	switch landed := s.landed[call.N]; {
	case call.Request.Table != "" && (call.Outcome == nil || call.Outcome.Revoked):
		return "not committed"
	case call.Outcome == nil:
		return ""
	case call.Request.Table != "" && call.Outcome.Effect == "":
		return "changed no row"
	case call.Request.Peer == event.Store:
		return "committed"
	case landed.times > 1:
		return "applied twice"
	case landed.times == 1 && call.Outcome.Effect == event.Deduplicated:
		return "applied, then deduplicated"
	case landed.late && landed.again:
		return "applied late, after its repeat"
	case landed.late:
		return "applied late"
	case landed.again:
		return "applied again"
	case call.Outcome.Effect == event.Unknown:
		return "may have applied"
	case call.Outcome.Effect == event.Conflict:
		return "key conflict"
	case call.Outcome.Effect == event.InFlight:
		return "key in flight"
	}
	return string(call.Outcome.Effect)
}

// happened says what the upstream did with a call.
func (s *story) happened(call *event.Exchange) string {
	switch outcome := call.Outcome; {
	case call.Request.Table != "":
		return s.effect(call)
	case outcome == nil && len(call.Faults) > 0:
		return "never arrived"
	case outcome == nil && (call.Reply == nil || call.Reply.Status == 0):
		return "unknown"
	case outcome == nil:
		return "answered"
	case outcome.Choice == event.Retries:
		return "called the tool again"
	case outcome.Choice == event.GivesUp:
		return "gave up"
	case outcome.Effect == "" && outcome.Status >= 400:
		return "refused with " + status(outcome.Status)
	}
	return cmp.Or(s.effect(call), "answered")
}

func status(code int) string {
	if code == 0 {
		return ""
	}
	return joinSet(" ", fmt.Sprint(code), http.StatusText(code))
}

// told says how a call ended for the agent.
func told(reply *event.Reply) string {
	if reply == nil {
		return "no reply on the tape"
	}
	var spoiled, wait string
	switch {
	case reply.End != event.Whole:
		spoiled = map[event.Ending]string{
			event.Refused: "connection refused", event.Reset: "connection reset",
			event.Abandoned: "the agent stopped waiting", event.Severed: "still open when the agent was killed",
		}[reply.End]
	case reply.Answer != nil && reply.Answer.Finish != event.FinishStop:
		spoiled = map[event.Finish]string{
			event.Unfinished: "answer unfinished", event.FinishLength: "answer cut by the token limit",
			event.FinishError: "error inside the answer", event.FinishFiltered: "answer filtered",
			event.FinishPaused: "answer paused", event.FinishOther: "answer stopped for an unknown reason",
		}[reply.Answer.Finish]
	case reply.Quota:
		spoiled = "quota exhausted"
	case reply.Failed && reply.Status == 0:
		spoiled = "an error"
	case reply.Failed && reply.Status < 400:
		spoiled = "but no whole success"
	}
	if reply.KeepAlives > 0 {
		wait = "after " + format.Span(reply.Silent) + " of keep-alives"
	} else if reply.Silent > 0 {
		wait = "after " + format.Span(reply.Silent) + " of silence"
	} else if reply.Wait > 0 {
		wait = "asked to wait " + format.Span(reply.Wait)
	}
	return joinSet(", ", status(reply.Status), spoiled, wait)
}

// said gives a model's answer on one line.
func said(reply *event.Reply) string {
	if reply == nil || reply.Answer == nil {
		return ""
	}
	var parts []string
	if text := brief([]byte(reply.Answer.Text)); text != "" {
		parts = append(parts, "“"+text+"”")
	}
	for _, call := range reply.Answer.Calls {
		parts = append(parts, joinSet(" ", call.Name, brief([]byte(call.Arguments))))
	}
	return strings.Join(parts, "; ")
}
