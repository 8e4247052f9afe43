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
	"github.com/mishap-dev/mishap/tape/apis"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// ParentHeader names the tool call that an HTTP request carries out, by the id that the model gave it.
const ParentHeader = "X-Agent-Tool-Call"

// A Describer fills in the facts of requests and replies, the same for live
// traffic as for an import. It is safe for concurrent use.
type Describer struct {
	rules   tape.Rules
	threads wire.Threads
	bases   sync.Map // the URLs at which models are served
	hints   sync.Map // of serverTool to wire.OfferedTool, as the server lists it
	// routes are those that a recording names with no operation, as older ones do. Their
	// calls keep that name, which the recording's scenarios and results use.
	routes    []string
	namesAPIs bool     // some rule does
	servers   sync.Map // the addresses at which MCP was initialized
	channels  sync.Map // of a stream's address to whether it is MCP's HTTP+SSE
}

type serverTool struct{ host, name string }

// NewDescriber returns a describer whose guesses the rules correct.
func NewDescriber(rules tape.Rules) *Describer {
	namesAPIs := slices.ContainsFunc(rules.Tools, func(t tape.Tool) bool { return t.API != "" })
	return &Describer{rules: rules, namesAPIs: namesAPIs}
}

// Learn takes in how a recording names its calls, and what servers said about their tools in it.
// It comes before any other use.
func (d *Describer) Learn(recording []event.Event) {
	for i := range recording {
		if r := recording[i].Request; r != nil && r.Peer == event.Tool && r.Wire == "" && r.Operation == "" &&
			!slices.Contains(d.routes, r.Name) && operationOf(r, apis.Default()).name != "" {
			d.routes = append(d.routes, r.Name)
		} else if r != nil && r.Peer == event.Model {
			d.learnBase(r)
		}
	}
	// This spares each run a search through the bodies of a recording that has been described.
	mayList := func(r *event.Request) bool {
		return r != nil && (r.Class == event.Protocol || r.Peer == "" || mcp.AsksForStream(r))
	}
	if !slices.ContainsFunc(recording, func(e event.Event) bool { return mayList(e.Request) }) {
		return
	}
	exchanges := joinedExchanges(recording)
	d.learnStreams(exchanges)
	for _, x := range exchanges {
		if request := *x.Request; mayList(&request) && x.Reply != nil && wire.RecognizeTool(&request) {
			d.learnTools(&request, wire.ResultOf(&request, x.Reply).Tools)
		}
	}
}

// Forget drops the histories that providers hold. What is known of servers stays, unless their addresses never recur.
func (d *Describer) Forget() {
	const most = 4096
	d.threads.Forget()
	for _, table := range []*sync.Map{&d.bases, &d.hints, &d.servers, &d.channels} {
		entries := 0
		for range table.Range {
			entries++
		}
		if entries > most {
			table.Clear()
		}
	}
}

func (d *Describer) learnTools(request *event.Request, tools []wire.OfferedTool) {
	host, _, _ := scan.SplitURL(request.URL)
	for _, tool := range tools {
		d.hints.Store(serverTool{host, strings.Clone(tool.Name)}, tool)
	}
}

// Listed returns what its server has said about the tool that a described request calls, if anything.
func (d *Describer) Listed(r *event.Request) (tool wire.OfferedTool) {
	if r.Peer == event.Tool && r.Wire != "" {
		host, _, _ := scan.SplitURL(r.URL)
		listed, _ := d.hints.Load(serverTool{host, r.Name})
		tool, _ = listed.(wire.OfferedTool)
	}
	return tool
}

// Request sets the facts of a request, and returns it decoded if it is a model
// call. Step, Match and Aim are the plan's to set. A transport other than HTTP states
// the facts itself, and the rules only correct them.
func (d *Describer) Request(r *event.Request) *wire.Request {
	if r.Table != "" {
		if effects, _ := d.rules.Table(r.TablePart()); !effects || r.InFile() && len(r.Body) == 0 {
			r.Peer = event.Store
			return nil
		}
		r.Peer = event.Tool
	}
	if r.IsHTTP() {
		if model := d.describeHTTP(r); model != nil {
			return model
		}
	}
	if tool := d.rules.Tool(r); tool != nil {
		correct(r, tool)
	} else if host, path, _ := scan.SplitURL(r.URL); r.Wire == "" && isTelemetry(r, host, path) {
		r.Peer, r.Class, r.Key = event.Telemetry, "", ""
	}
	if d.rules.KeepsBooks(r) {
		r.Peer = event.Store
	}
	return nil
}

func (d *Describer) describeHTTP(r *event.Request) *wire.Request {
	host, path, _ := scan.SplitURL(r.URL)
	*r = event.Request{
		Peer: event.Tool, Resource: host, Parent: r.Header.Get(ParentHeader),
		Step: r.Step, Match: r.Match, Guess: r.Guess, Aim: r.Aim, Turn: r.Turn, Aside: r.Aside, Forbids: r.Forbids,
		HostsWrite: r.HostsWrite, Batched: r.Batched, Renewable: r.Renewable, ShowsWrite: r.ShowsWrite,
		Method: r.Method, URL: r.URL, Header: r.Header, Body: r.Body,
	}
	if r.Method == http.MethodPost {
		// A tool that happens to look like a model is a tool once a rule gives it a class.
		if tool := d.rules.Tool(r); tool == nil || tool.Class == "" {
			if model, ok := wire.Recognize(r.URL, r.Body); ok {
				d.describeModel(r, model, tool)
				d.learnBase(r)
				return model
			}
		}
	}
	if d.isChannel(r) || d.listensToServer(r) {
		mcp.Listening(r)
		return nil
	}
	if fetched, ok := d.describeProvider(r, path); ok {
		return fetched
	}
	isProtocol := wire.RecognizeTool(r)
	if isProtocol && mcp.Opens(r) {
		d.servers.Store(strings.Clone(r.URL), true)
	}
	if !isProtocol {
		d.describePlain(r, path, apis.Find(host, path, r.Header))
		return nil
	}
	if r.Class == event.Write {
		r.Class = cmp.Or(d.Listed(r).Class, r.Class)
	}
	r.Key, _ = findKey(r, apis.Default(), "")
	return nil
}

// describePlain describes a call that is in no tool protocol. Known is its API, or nil.
func (d *Describer) describePlain(r *event.Request, path string, known *apis.API) {
	api := cmp.Or(known, apis.Default())
	op := operationOf(r, api)
	r.Name, r.Operation = RouteName(r.Method, path), op.name
	if op.name != "" && !slices.Contains(d.routes, r.Name) {
		r.Name += " " + op.name
	}
	if d.namesAPIs {
		if rule := d.rules.Tool(r); rule != nil && rule.API != "" {
			api = apis.Named(rule.API)
			op = operationOf(r, api)
		}
	}
	if api != apis.Default() {
		r.API = api.Name
	}
	if r.Class = op.class; r.Class == "" {
		r.Class = httpClass(r, path, api)
	}
	r.Key, r.KeyIgnored = findKey(r, api, op.key)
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

// correct applies the rule to a request.
func correct(r *event.Request, t *tape.Tool) {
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
		r.Key, r.KeyIgnored = r.Header.Get(t.KeyHeader), false
	case t.KeyField != "":
		r.Key, r.KeyIgnored = fieldOf(r, t.KeyField), false
	}
}

// fieldOf returns the argument at a dotted path, or else the query's parameter of that name.
func fieldOf(r *event.Request, path string) string {
	_, _, query := scan.SplitURL(r.URL)
	if r.IsForm() {
		return cmp.Or(pairValue(wire.Arguments(r), path), pairValue(query, path))
	}
	return cmp.Or(strings.Clone(gjson.Get(wire.Arguments(r), path).String()), pairValue(query, path))
}

// Reply sets the facts of a reply to a described call; now is the agent's
// clock. It keeps an Answer that is set, and never clears Failed or Quota.
func (d *Describer) Reply(r *event.Request, model *wire.Request, reply *event.Reply, now time.Time) {
	// complete means that the body holds its own end, after which a client may hang up.
	failed, complete := reply.Status == 0 || reply.Status >= 400, false
	switch {
	case !r.IsHTTP():
		failed = false // it has no statuses, so its transport sets Failed
	case reply.Status >= 400:
		failure := wire.DecodeFailure(reply.Status, reply.Header, reply.Body(), now)
		reply.Wait = cmp.Or(max(failure.Wait, 0), reply.Wait)
		reply.Quota = reply.Quota || failure.Problem == wire.QuotaExhausted
	case reply.Status/100 != 2:
	case r.Wire == wire.GeminiStore:
		d.threads.NoteInteraction(r)
	case r.Wire == wire.OpenAIStore:
		d.threads.Note(r, reply.Body())
	case model != nil && model.Background && d.threads.Awaits(model, reply.Body()):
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
	case r.Resumes != 0:
		result := wire.ResultOf(r, reply)
		failed, complete = result.IsError || !result.Complete, result.Complete
	case r.Class == event.Listen:
		complete = true
	case opensChannel(r, reply):
		d.channels.Store(r.URL, true)
		reply.End = event.Whole // it was taken for a read, and has given what the agent asked for
	case r.Wire == "":
		failed = r.Peer == event.Tool && errorInside(r, reply) != noError
	case reply.Status != http.StatusAccepted:
		result := wire.ResultOf(r, reply)
		d.learnTools(r, result.Tools)
		failed, complete = result.IsError || result.Pending, result.Complete
	}
	hungUp := complete && reply.End == event.Abandoned && reply.Silent == 0
	reply.Failed = reply.Failed || failed || !reply.IsWhole() && !hungUp
}

// A Described is an exchange with the decoded request of a model call.
type Described struct {
	event.Exchange
	Model *wire.Request
	// Hosted lists the tools that the provider itself called for the answer.
	Hosted []*event.Request
}

// Redescribe is [event.Exchanges] with every call described afresh under these rules. The events are not changed.
func Redescribe(events []event.Event, rules tape.Rules) []Described {
	describer := NewDescriber(rules)
	describer.Learn(events)
	var described []Described
	for _, x := range joinedExchanges(events) {
		request := *x.Request
		x.Request = &request
		model := describer.Request(x.Request)
		var hosted []*event.Request
		if x.Reply != nil {
			reply := *x.Reply
			reply.Answer = wire.Reread(model, &reply)
			describer.Reply(x.Request, model, &reply, time.Time{})
			// A wait given as a date meant something only on the clock of its day.
			reply.Wait = x.Reply.Wait
			x.Reply, hosted = &reply, describer.hostedCalls(reply.Answer)
		}
		described = append(described, Described{x, model, hosted})
	}
	return described
}
