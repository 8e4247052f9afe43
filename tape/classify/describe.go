// Package classify works out the facts of a call from its payload: its name,
// class, key and arguments, and whether its reply is a failure.
package classify

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A Describer fills in the facts of requests and replies, the same for live
// traffic as for an import. It is safe for concurrent use.
type Describer struct {
	rules   tape.Rules
	threads wire.Threads
	hints   sync.Map // of serverTool to event.Class, from MCP annotations
}

type serverTool struct{ host, name string }

// NewDescriber returns a describer whose guesses the rules correct.
func NewDescriber(rules tape.Rules) *Describer { return &Describer{rules: rules} }

// Learn takes in what MCP servers said about their tools in a recording.
func (d *Describer) Learn(recording []event.Event) {
	if !slices.ContainsFunc(recording, func(e event.Event) bool { return e.Request != nil && mayBeMCP(e.Request) }) {
		return
	}
	for _, x := range event.Exchanges(recording) {
		if message, ok := wire.DecodeMCP(x.Request.Body); ok && message.Method == "tools/list" && x.Reply != nil {
			result, _ := wire.DecodeMCPResult(x.Reply.Body())
			d.learnTools(x.Request, result.Tools)
		}
	}
}

// mayBeMCP spares each run a search through the bodies of a recording that has been described.
func mayBeMCP(r *event.Request) bool { return r.Wire == wire.MCPName || r.Peer == "" }

func (d *Describer) learnTools(request *event.Request, tools []wire.MCPTool) {
	host, _, _ := scan.SplitURL(request.URL)
	for _, tool := range tools {
		class := event.Write
		if tool.ReadOnly {
			class = event.Read
		} else if tool.Idempotent {
			class = event.Idempotent
		}
		d.hints.Store(serverTool{host, strings.Clone(tool.Name)}, class)
	}
}

// Request sets the facts of a request from its payload, and returns it decoded
// if it is a model call. Step and Aim are the plan's to set.
func (d *Describer) Request(r *event.Request) *wire.Request {
	*r = event.Request{Peer: event.Tool, Step: r.Step, Aim: r.Aim, Method: r.Method, URL: r.URL, Header: r.Header, Body: r.Body}
	host, path, _ := scan.SplitURL(r.URL)
	r.Resource = host

	if r.Method == http.MethodPost {
		// A tool that happens to look like a model is a tool once a rule gives it a class.
		if tool := d.rules.Tool(r); tool == nil || tool.Class == "" {
			if model, ok := wire.Recognize(r.URL, r.Body); ok {
				d.describeModel(r, model, tool)
				return model
			}
		}
	}
	fields, isMCP := d.describeMCP(r, host)
	if !isMCP {
		fields, r.Name, r.Class = scan.View(r.Body), RouteName(r.Method, path), httpClass(r, path)
		if r.Class == event.Write && wire.IsProviderRead(r.URL, r.Body) {
			r.Class = event.Read
		}
	}
	r.Key = cmp.Or(r.Header.Get("Idempotency-Key"), r.Header.Get("X-Idempotency-Key"))
	if r.Key == "" && strings.Contains(fields, "dempotency") {
		r.Key = cmp.Or(gjson.Get(fields, "idempotency_key").String(), gjson.Get(fields, "idempotencyKey").String())
	}
	if tool := d.rules.Tool(r); tool != nil {
		correct(r, tool, fields)
	} else if !isMCP && isTelemetry(r, host, path) {
		r.Peer, r.Class, r.Key = event.Telemetry, "", ""
	}
	return nil
}

func (d *Describer) describeModel(r *event.Request, model *wire.Request, rule *tape.Tool) {
	r.Peer, r.Wire, r.Stream = event.Model, model.Codec.Name(), model.Stream
	r.Name = cmp.Or(strings.Clone(model.Model), r.Wire)
	if rule != nil {
		r.Resource = cmp.Or(rule.Resource, r.Resource)
	}
	// Half a history would show results that nobody asked for.
	if d.threads.Resolve(model) {
		r.History = model.History()
	}
}

// describeMCP describes an MCP call, and returns its arguments.
func (d *Describer) describeMCP(r *event.Request, host string) (arguments string, ok bool) {
	if r.Method != http.MethodPost {
		switch {
		case r.Header.Get("Mcp-Session-Id") == "" && r.Header.Get("Mcp-Protocol-Version") == "":
		case r.Method == http.MethodDelete:
			r.Wire, r.Name, r.Class = wire.MCPName, "session/end", event.Protocol
		case r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/event-stream"):
			r.Wire, r.Name, r.Class = wire.MCPName, "session/listen", event.Listen
		}
		return "", r.Wire != ""
	}
	message, ok := wire.DecodeMCP(r.Body)
	if !ok {
		return "", false
	}
	r.Wire, r.Name = wire.MCPName, strings.Clone(cmp.Or(message.Tool, message.Method, "response"))
	switch message.Method {
	case "tools/call":
		r.Class = event.Write
		if class, known := d.hints.Load(serverTool{host, r.Name}); known {
			r.Class, _ = class.(event.Class)
		}
	case "resources/read", "prompts/get", "tasks/get", "tasks/result":
		r.Class = event.Read
	case "subscriptions/listen":
		r.Class = event.Listen
	default:
		r.Class = event.Protocol
	}
	return message.Arguments, true
}

// correct applies the rule to a request, whose body or MCP arguments are fields.
func correct(r *event.Request, t *tape.Tool, fields string) {
	r.Name, r.Resource = t.Name, cmp.Or(t.Resource, r.Resource)
	switch {
	case t.Undoes != "":
		r.Class = event.Undo
	case t.Class != "":
		r.Class = t.Class
	case t.Reflects != "":
		r.Class = event.Read
	}
	switch {
	case t.KeyHeader != "":
		r.Key = r.Header.Get(t.KeyHeader)
	case t.KeyField != "" && r.IsForm():
		r.Key = pairValue(fields, t.KeyField)
	case t.KeyField != "":
		r.Key = strings.Clone(gjson.Get(fields, t.KeyField).String())
	}
}

// Reply sets the facts of a reply to a described call; now is the agent's
// clock. It keeps an Answer that is set, and never clears Failed or Quota.
func (d *Describer) Reply(r *event.Request, model *wire.Request, reply *event.Reply, now time.Time) {
	// complete means that the body holds its own end, after which a client may hang up.
	failed, complete := reply.Status == 0 || reply.Status >= 400, false
	switch {
	case reply.Status >= 400:
		failure := wire.DecodeFailure(reply.Status, reply.Header, reply.Body(), now)
		reply.Wait = cmp.Or(max(failure.Wait, 0), reply.Wait)
		reply.Quota = reply.Quota || failure.Problem == wire.QuotaExhausted
	case reply.Status/100 != 2:
	case r.Peer == event.Model:
		if codec, ok := wire.Lookup(r.Wire); ok && reply.Answer == nil {
			if answer, ok := codec.DecodeAnswer(reply.Body()); ok {
				reply.Answer = answer
			}
		}
		answer := reply.Answer
		failed = answer == nil || answer.Finish == event.Unfinished || answer.Finish == event.FinishError
		complete = r.Stream && !failed
		if model != nil {
			d.threads.Remember(model, answer)
		}
	case r.Class == event.Listen:
		complete = true
	case r.Wire == wire.MCPName && reply.Status != http.StatusAccepted:
		result, _ := wire.DecodeMCPResult(reply.Body())
		d.learnTools(r, result.Tools)
		message, _ := wire.DecodeMCP(r.Body)
		failed = result.IsError || !result.Complete && message.ID != "" && message.Method != ""
		complete = result.Complete
	}
	hungUp := complete && reply.End == event.Abandoned && reply.Silent == 0
	reply.Failed = reply.Failed || failed || !reply.IsWhole() && !hungUp
}

// A Described is an exchange with the decoded request of a model call.
type Described struct {
	event.Exchange
	Model *wire.Request
}

// Redescribe is [event.Exchanges] with every call described afresh under these rules. The events are not changed.
func Redescribe(events []event.Event, rules tape.Rules) []Described {
	describer := NewDescriber(rules)
	describer.Learn(events)
	var described []Described
	for _, x := range event.Exchanges(events) {
		request := *x.Request
		x.Request = &request
		model := describer.Request(x.Request)
		if x.Reply != nil {
			reply := *x.Reply
			describer.Reply(x.Request, model, &reply, time.Time{})
			// A wait given as a date meant something only on the clock of its day.
			reply.Wait = x.Reply.Wait
			x.Reply = &reply
		}
		described = append(described, Described{x, model})
	}
	return described
}
