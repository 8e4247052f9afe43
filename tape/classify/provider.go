package classify

import (
	"cmp"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// Threads is what the models' providers hold, as far as the described calls have shown it.
func (d *Describer) Threads() *wire.Threads { return &d.threads }

// learnBase notes where a model is served, so that its provider's other endpoints are known for what they are.
func (d *Describer) learnBase(r *event.Request) {
	if base, ok := wire.OpenAIBase(r.URL); ok && !d.servesModel(base) {
		d.bases.Store(strings.Clone(base), true)
	}
}

func (d *Describer) servesModel(base string) bool {
	_, known := d.bases.Load(base)
	return known
}

// describeProvider describes a call to a provider that is no new model call, and reports whether this is one.
// It returns the model call whose answer the request fetches, if any. A rule that gives it a class makes it a tool's.
func (d *Describer) describeProvider(r *event.Request, path string) (fetched *wire.Request, ok bool) {
	fetched, ok = d.threads.Fetched(r)
	name, class := wire.OpenAIWire(r, d.servesModel), event.Protocol
	if name == "" {
		name, class = d.threads.ProviderCall(r)
	}
	if !ok && class == "" {
		return nil, false
	}
	rule := d.rules.Tool(r)
	switch {
	case rule != nil && rule.Class != "":
		return nil, false
	case ok:
		d.describeModel(r, fetched, rule)
		r.History = nil // it was judged when it was sent
	default:
		r.Wire, r.Name, r.Class = name, RouteName(r.Method, path), class
	}
	return fetched, true
}

// hostedCalls describes the MCP tools that the provider called for an answer, as if the agent had called them.
func (d *Describer) hostedCalls(answer *event.Answer) (calls []*event.Request) {
	if answer == nil {
		return nil
	}
	var provider event.Request // its servers have no address here
	d.learnTools(&provider, wire.HostedTools(answer))
	for _, name := range wire.HostedCalls(answer) {
		call := &event.Request{Peer: event.Tool, Wire: "mcp", Name: name}
		call.Class = cmp.Or(d.Listed(call).Class, event.Write)
		if rule := d.rules.Tool(call); rule != nil {
			correct(call, rule)
		}
		calls = append(calls, call)
	}
	return calls
}
