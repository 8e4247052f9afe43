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

// forgetAfter is how many bytes of calls pass before the oldest histories are forgotten.
const forgetAfter = 32 << 20

// An assembly does for a recording what the proxy does for live traffic.
type assembly struct {
	redactor      *redact.Redactor
	describer     *classify.Describer
	conversations *sorter
	timeline      timeline
	starts        starts

	observe func(*event.Event) error
	err     error // the first of observe's
	last    event.Event

	calls      int
	remembered int
	finishing  bool
	// asked means that a model asked for a tool, and toolSeen that the file shows a call to one.
	asked, toolSeen bool
	// sawOpaqueWrite means that a tool which writes has a span with no request beneath it.
	sawOpaqueWrite bool
}

// A call is an exchange on its way onto the tape.
type call struct {
	N            int // of its request's event
	Request      *event.Request
	Model        *wire.Request
	from         *exchange
	at           time.Duration
	start        int
	weight       int
	reply        *event.Reply
	conversation *conversation
}

func newRecording(redactor *redact.Redactor, observe func(*event.Event) error) *recording {
	rules := redactor.Rules()
	return &recording{
		Result: Result{Header: tape.Header{Source: tape.Imported, Rules: rules}},
		assembly: assembly{
			redactor: redactor, describer: classify.NewDescriber(rules), conversations: newSorter(), observe: observe,
		},
	}
}

// takeCalls makes redacted calls of the exchanges that have been read.
func (r *recording) takeCalls() ([]*call, error) {
	if err := r.unpack(); err != nil {
		return nil, err
	}
	calls := make([]*call, len(r.exchanges))
	for i, x := range r.exchanges {
		calls[i] = newCall(&x)
	}
	r.exchanges = nil
	joinStreams(calls)
	// A later call may show that a value in an earlier one is a credential.
	last := redactEach(r.redactor, calls)
	redactEach(r.redactor, calls[:last])
	return calls, nil
}

// joinStreams gives each MCP request its response, where that came in the reply to another.
func joinStreams(calls []*call) {
	exchanges := make([]event.Exchange, len(calls))
	for i, c := range calls {
		exchanges[i] = event.Exchange{N: i, Request: c.Request, Reply: c.reply}
	}
	mcp.Join(exchanges)
	for i, x := range exchanges {
		calls[i].Request, calls[i].reply = x.Request, x.Reply
	}
}

func newCall(x *exchange) *call {
	x.duration = max(x.duration, 0)
	request := &event.Request{Method: strings.ToUpper(x.method), URL: x.url, Header: x.request.header}
	if x.traced != nil && x.traced.facts != nil {
		request = x.traced.facts
	}
	if len(x.request.body) > 0 {
		request.Body = x.request.body
	}
	if x.status < 100 || x.status > 999 {
		x.status = 0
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
	return &call{Request: request, from: x, reply: reply, weight: callWeight + len(x.request.body) + len(x.reply.body)}
}

// redactEach replaces the secrets in the calls. It returns the index of the last that held one, or 0.
func redactEach(redactor *redact.Redactor, calls []*call) (last int) {
	for i, c := range calls {
		e := event.Event{Request: c.Request, Reply: c.reply}
		if redactor.Event(&e); e.Request != c.Request || e.Reply != c.reply {
			c.Request, c.reply, last = e.Request, e.Reply, i
		}
	}
	return last
}

// tape describes the calls of moments that are in order, and hands on their events.
func (r *recording) tape(moments []moment) error {
	for _, m := range moments {
		if m.reply {
			r.describeReply(m.call)
		} else {
			r.describeRequest(m.call)
		}
	}
	if r.finishing && r.last.N == 0 {
		r.conversations.nameIfAlone()
	}
	for _, m := range moments {
		if m.at < r.last.At && !r.Header.Untimed {
			r.Header.Untimed = true
			r.lack("exact times: too many of its calls overlap to be put in order")
		}
		if m.reply {
			r.tapeReply(m.at, m.call)
		} else {
			r.tapeRequest(m.at, m.call)
		}
	}
	return r.err
}

func (r *recording) describeRequest(c *call) {
	if r.remembered += c.weight; r.remembered > forgetAfter && !r.finishing {
		r.remembered = 0
		r.describer.Forget()
		r.conversations.forget()
	}
	c.Model = r.describer.Request(c.Request)
	if c.from.traced != nil {
		r.describeTraced(c)
	} else if c.from.request.headless && c.Request.Peer == event.Tool && c.Request.Key == "" {
		r.lack("request headers, so idempotency keys cannot be seen")
		c.Request.Guess = &event.Doubt{
			Code: event.CodeHeadersMissing, Subject: c.Request.Name,
			Reason: "the file does not show the headers of " + c.Request.Name, Remedy: "record it again with request headers",
		}
	}
	if c.from.request.omitted {
		r.lack("some request bodies, which the file omits or has damaged")
	}
	r.toolSeen = r.toolSeen || c.Request.Peer == event.Tool
	c.conversation = r.conversations.place(c)
}

func (r *recording) describeReply(c *call) {
	c.reply.Failed = c.from.traced != nil && c.from.traced.failed
	r.describer.Reply(c.Request, c.Model, c.reply, c.from.start.Add(c.from.duration))
	if c.from.reply.omitted && c.reply.End == event.Whole && c.Request.Class != event.Listen &&
		c.Request.Peer != event.Telemetry {
		r.lack("some reply bodies, which the file omits or has damaged")
		c.reply.Failed = c.reply.Status >= http.StatusBadRequest // the agent got more than the file holds
	}
	if answer := c.reply.Answer; answer != nil {
		if r.asked = r.asked || len(answer.Calls) > 0; !c.reply.Failed && c.from.traced == nil {
			r.conversations.hear(c, answer)
		}
	}
}

func (r *recording) emit(at time.Duration, e event.Event) {
	e.N, e.At = r.last.N+1, max(at, r.last.At)
	if r.last = e; r.err == nil {
		r.err = r.observe(&e)
	}
}

func (r *recording) tapeRequest(at time.Duration, c *call) {
	e := event.Event{Kind: event.KindRequest, Task: c.conversation.name, Start: 1, Request: c.Request}
	if !c.conversation.begun {
		c.conversation.begun = true
		r.emit(at, event.Event{Kind: event.KindTask, Task: e.Task, Job: &event.Job{}})
	}
	if t := c.from.traced; t != nil {
		e.Start, e.Text = r.tapeStart(at, c), t.span
	}
	r.emit(at, e)
	c.N, c.start = r.last.N, e.Start
}

func (r *recording) tapeReply(at time.Duration, c *call) {
	task, outcome := c.conversation.name, classify.Guess(c.Request, c.reply)
	if t := c.from.traced; t != nil {
		t.correct(c.Request, &outcome)
	}
	if outcome != (event.Outcome{}) {
		r.emit(at, event.Event{Kind: event.KindUpstream, Task: task, Start: c.start, Call: c.N, Outcome: &outcome})
	}
	r.emit(at, event.Event{Kind: event.KindReply, Task: task, Start: c.start, Call: c.N, Reply: c.reply})
	if c.from.request.omitted && c.reply.Failed && c.Request.Peer != event.Telemetry {
		r.emit(at, event.Event{Kind: event.KindDoubt, Task: task, Doubt: &event.Doubt{
			Code: event.CodeBodyMissing,
			Reason: "the file omits the body of a request that failed, " +
				"so a repeat cannot be told from a new request",
			Remedy: "export it again with request bodies",
			Voids:  true,
		}})
	}
}

func (r *recording) finish() error {
	r.finishing = true
	if err := r.advance(forever); err != nil {
		return err
	}
	if r.asked && !r.toolSeen {
		r.lack("the traffic of the tools that the model calls, so their effects cannot be seen")
	}
	for _, doubt := range r.Doubts {
		r.emit(0, event.Event{Kind: event.KindDoubt, Doubt: &doubt})
	}
	r.emit(0, event.Event{Kind: event.KindClose})
	return r.err
}
