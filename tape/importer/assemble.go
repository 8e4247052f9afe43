package importer

import (
	"net/http"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// A call is an exchange on its way onto the tape.
type call struct {
	N            int // of its request's event
	Request      *event.Request
	Model        *wire.Request
	from         *exchange
	at           time.Duration
	reply        *event.Reply
	conversation *conversation
}

// tape does for a recording what the proxy does for live traffic.
func (r *recording) tape(redactor *redact.Redactor) (*tape.Tape, error) {
	if err := r.unpack(); err != nil {
		return nil, err
	}
	calls := make([]call, len(r.exchanges))
	for i, at := range r.schedule() {
		calls[i] = newCall(&r.exchanges[i], at)
	}
	joinStreams(calls)
	// A later call may show that a value in an earlier one is a credential.
	last := redactEach(redactor, calls)
	redactEach(redactor, calls[:last])
	rules := redactor.Rules()
	moments := timeline(calls)
	describer, conversations := classify.NewDescriber(rules), newSorter()
	for _, m := range moments {
		if m.reply {
			r.describeReply(describer, m.call)
			if answer := m.call.reply.Answer; answer != nil && !m.call.reply.Failed {
				conversations.hear(m.call, answer)
			}
		} else {
			r.describeRequest(describer, m.call)
			m.call.conversation = conversations.place(m.call)
		}
	}
	conversations.nameAll()
	r.lackTools(calls)
	header := tape.Header{Source: tape.Imported, Rules: rules, Lacks: r.lacks, Untimed: !r.timed}
	return &tape.Tape{Header: header, Events: events(moments)}, nil
}

// joinStreams gives each MCP request its response, where that came in the reply to another.
func joinStreams(calls []call) {
	exchanges := make([]event.Exchange, len(calls))
	for i, c := range calls {
		exchanges[i] = event.Exchange{N: i, Request: c.Request, Reply: c.reply}
	}
	mcp.Join(exchanges)
	for i, x := range exchanges {
		calls[i].Request, calls[i].reply = x.Request, x.Reply
	}
}

func newCall(x *exchange, at time.Duration) call {
	request := &event.Request{Method: strings.ToUpper(x.method), URL: x.url, Header: x.request.header}
	if len(x.request.body) > 0 {
		request.Body = x.request.body
	}
	reply := &event.Reply{
		Status: x.status, End: x.end, Header: x.reply.header, Chunks: wire.Chunks(x.reply.header, x.reply.body),
	}
	if reply.End == "" && x.status == 0 {
		reply.End = event.Reset
	} else if reply.End == "" {
		reply.End = event.Whole
	}
	if len(reply.Chunks) > 0 {
		reply.Chunks[0].After = x.duration // no format times each chunk
	}
	return call{Request: request, from: x, at: at, reply: reply}
}

// redactEach replaces the secrets in the calls. It returns the index of the last that held one, or 0.
func redactEach(redactor *redact.Redactor, calls []call) (last int) {
	for i := range calls {
		c := &calls[i]
		e := event.Event{Request: c.Request, Reply: c.reply}
		if redactor.Event(&e); e.Request != c.Request || e.Reply != c.reply {
			c.Request, c.reply, last = e.Request, e.Reply, i
		}
	}
	return last
}

func (r *recording) describeRequest(describer *classify.Describer, c *call) {
	c.Model = describer.Request(c.Request)
	if c.from.rebuilt {
		c.Request.History = nil // traces drop and shorten messages
	}
	if c.from.request.omitted {
		r.lack("some request bodies, which the file omits or has damaged")
	}
}

func (r *recording) describeReply(describer *classify.Describer, c *call) {
	describer.Reply(c.Request, c.Model, c.reply, c.from.start.Add(c.from.duration))
	if c.from.reply.omitted && c.reply.End == event.Whole && c.Request.Class != event.Listen &&
		c.Request.Peer != event.Telemetry {
		r.lack("some reply bodies, which the file omits or has damaged")
		c.reply.Failed = c.reply.Status >= http.StatusBadRequest // the agent got more than the file holds
	}
}

// lackTools notes a model that asks for tools of which the file shows nothing.
func (r *recording) lackTools(calls []call) {
	asked := false
	for _, c := range calls {
		if c.Request.Peer == event.Tool {
			return
		}
		asked = asked || c.reply.Answer != nil && len(c.reply.Answer.Calls) > 0
	}
	if asked {
		r.lack("the traffic of the tools that the model calls, so their effects cannot be seen")
	}
}

func events(moments []moment) []event.Event {
	list := make([]event.Event, 0, 2*len(moments))
	begun := map[*conversation]bool{}
	for _, m := range moments {
		c := m.call
		add := func(e event.Event) {
			e.N, e.At, e.Task = len(list)+1, m.at, c.conversation.name
			list = append(list, e)
		}
		if !begun[c.conversation] {
			begun[c.conversation] = true
			add(event.Event{Kind: event.KindTask, Job: &event.Job{}})
		}
		if !m.reply {
			add(event.Event{Kind: event.KindRequest, Start: 1, Request: c.Request})
			c.N = len(list)
			continue
		}
		if outcome := classify.Guess(c.Request, c.reply); outcome != (event.Outcome{}) {
			add(event.Event{Kind: event.KindUpstream, Start: 1, Call: c.N, Outcome: &outcome})
		}
		add(event.Event{Kind: event.KindReply, Start: 1, Call: c.N, Reply: c.reply})
		if c.from.request.omitted && c.reply.Failed && c.Request.Peer != event.Telemetry {
			add(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{
				Code: event.CodeBodyMissing,
				Reason: "the file omits the body of a request that failed, " +
					"so a repeat cannot be told from a new request",
				Remedy: "export it again with request bodies",
				Voids:  true,
			}})
		}
	}
	return append(list, event.Event{N: len(list) + 1, At: moments[len(moments)-1].at, Kind: event.KindClose})
}
