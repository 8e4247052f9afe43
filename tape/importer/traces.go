package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// A tracing is what spans say of a call, beside its exchange.
type tracing struct {
	// span names the trace and the span that it was made from.
	span         string
	conversation *conversation
	process      *process
	// facts is the request, for any but a model call.
	facts *event.Request
	// parent is the id of the tool call that it carries out, and inTool says that there is one.
	parent string
	inTool bool
	// onlyReads marks a request that would need its body to show that it changes nothing.
	onlyReads bool
	// failed means that the agent saw it fail, whatever its status.
	failed bool
	// effect is what a write did, if decided is set. Otherwise its status says.
	effect  event.Effect
	decided bool
	// cutShort means that the trace lacks the end of its process's work.
	cutShort bool
	// final marks a model's answer that asks for no tool.
	final bool
}

// readTraces reads a file whose records are spans, a trace at a time, in the order that those began.
func (r *recording) readTraces(x *index) error {
	slices.SortFunc(x.spans, func(a, b record) int {
		return cmp.Or(cmp.Compare(x.traces[a.trace].start, x.traces[b.trace].start), cmp.Compare(a.trace, b.trace),
			cmp.Compare(a.offset, b.offset))
	})
	x.traceOf = nil
	var idle, large int
	for rest := x.spans; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(c record) bool { return c.trace != rest[0].trace })
		if n < 0 {
			n = len(rest)
		}
		records, entry := rest[:n], x.traces[rest[0].trace]
		if rest = rest[n:]; sizeOf(records) > maxWhole {
			large++
			continue
		}
		spans, err := x.readSpans(records)
		if err != nil {
			return err
		}
		if r.rebuild(spans, entry.session); len(r.exchanges) == 0 {
			idle++
			continue
		}
		if entry.start == 0 {
			r.Header.Untimed = true
			err = r.scheduleInTurn()
		} else {
			err = r.scheduleFrom(time.Unix(0, entry.start))
		}
		if err != nil {
			return err
		}
	}
	if large > 0 {
		r.lose(fmt.Sprintf("%s of over %d MiB", count(large, "trace"), maxWhole>>20))
	}
	if idle > 0 {
		r.LeftOut = append(r.LeftOut, count(idle, "trace")+" with no call to a model or a tool")
	}
	if r.calls == 0 && large == 0 {
		return errors.New("the file has no span of a model call or a tool; " +
			"mishap reads the GenAI, OpenLLMetry and OpenInference attributes")
	}
	return nil
}

// readSpans returns each span of a trace once, with its parent, its logs and its role, in the order that they began.
func (x *index) readSpans(records []record) ([]*span, error) {
	var spans, logs []*span
	byID := map[string]*span{}
	for _, r := range records {
		json, err := x.read(r)
		if err != nil {
			return nil, err
		}
		s := recordFormats[r.format].span(json.Map())
		s.process, s.size = &x.processes[r.process], r.length
		switch earlier := byID[s.id]; {
		case s.isLog:
			logs = append(logs, s)
		case earlier == nil || s.id == "":
			spans, byID[s.id] = append(spans, s), s
		default:
			earlier.merge(s)
		}
	}
	for _, log := range logs {
		if s := byID[log.id]; s != nil {
			s.add(log.events[0].name, log.events[0].attributes)
		}
	}
	for _, s := range spans {
		if s.parentID != "" {
			s.parent = byID[s.parentID]
		}
		// Pydantic AI and Logfire keep the events in an attribute.
		for _, e := range unquote(s.attributes["events"]).ForEach {
			fields := attributes(e.Map())
			s.add(fields.text("event.name"), fields)
		}
		s.role = s.findRole()
	}
	slices.SortStableFunc(spans, func(a, b *span) int { return a.start.Compare(b.start) })
	return spans, nil
}

// rebuild adds the exchanges of a trace. Session is its conversation, if the file states that apart from the spans.
func (r *recording) rebuild(spans []*span, session string) {
	w := sortWork(spans)
	if len(w.steps)+len(w.tools) == 0 {
		return
	}
	names := r.newNamer(w, spans, session)
	add := func(s *span, x exchange) {
		if x.traced == nil {
			x.traced = new(tracing)
		}
		x.traced.span, x.traced.process = "trace "+s.trace+" span "+s.id, s.process
		x.traced.conversation, x.traced.cutShort = names.of(s), w.cutShort[s.process]
		if x.start, x.duration = s.start, s.duration(); s.isOpen() && !s.failed {
			x.status, x.end, x.reply = 0, event.Abandoned, message{}
			x.traced.failed, x.traced.decided = true, false
		}
		r.exchanges = append(r.exchanges, x)
	}
	r.rebuildSteps(w.steps, add)
	rebuildTools(w, add)
	slices.SortStableFunc(r.exchanges, func(a, b exchange) int { return a.start.Compare(b.start) })
}

// describeTraced adds what the spans say to a described request, and marks what they cannot show.
func (r *recording) describeTraced(c *call) {
	t, request := c.from.traced, c.Request
	if t.facts == nil {
		request.History = nil // traces drop and shorten messages
		return
	}
	rules := &r.Header.Rules
	if _, declared := rules.Table(request.Table); request.Table != "" && !declared && t.inTool &&
		!touch.IsNamedLikeBookkeeping(request.Table) {
		rules.Effects = append(slices.Clip(rules.Effects), request.Table)
	}
	if effects, _ := rules.Table(request.Table); request.Table != "" && effects && t.inTool {
		request.Peer = event.Tool
	}
	if t.onlyReads && request.Peer == event.Tool && rules.Tool(request) == nil {
		request.Class = event.Read
	}
	if request.Wire == toolWire && request.Writes() && !r.sawOpaqueWrite {
		r.sawOpaqueWrite = true
		r.Doubts = append(r.Doubts, event.Doubt{
			Code: event.CodeTracedCall, Subject: request.Name,
			Reason: "the trace does not show the requests of " + request.Name + ", so a write that it repeated cannot be seen",
			Remedy: "Trace the agent's HTTP client and database driver too, or test a recording with mishap run.",
		})
	}
	request.Parent, request.Guess = t.parent, nil
	if request.Peer.InPlan() {
		r.lack("what the tools sent and got: a trace shows no bodies, and no idempotency keys")
		request.Guess = &event.Doubt{
			Code: event.CodeTracedCall, Subject: request.Name,
			Reason: "the trace does not show what " + request.Name + " carried", Remedy: "settle it with mishap distill",
		}
	}
}

// correct puts what the spans say of a write's effect in place of the guess.
func (t *tracing) correct(request *event.Request, outcome *event.Outcome) {
	if t.decided && (request.Writes() || request.Class == event.Undo) {
		if outcome.Effect = t.effect; t.effect == event.Applied && request.Class == event.Undo {
			outcome.Effect = event.Undone
		}
	}
}
