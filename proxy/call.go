package proxy

import (
	"bytes"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

const forever = time.Duration(math.MaxInt64)

// A call is one request on its way through the proxy.
type call struct {
	upstream.Call
	link *Link
	ctx  context.Context
	// cancel ends ctx, when the agent closes the reply's body.
	cancel context.CancelFunc
	// dialer is set if the call is for a real service.
	dialer  Dialer
	session Session // nil if the call stands alone
	faulted atomic.Bool
	left    atomic.Bool // the agent stopped waiting
	// planned is the status that a good run gets here, if a stand-in said so.
	planned     int
	parkedUntil atomic.Int64
	lateBy      atomic.Int64
	killedPeer  atomic.Bool
	countAs     atomic.Pointer[func(parked bool) int]
	outwait     atomic.Pointer[outwait]
	yielding    atomic.Bool // it waits out the head start of a reply that was held back
	keepAlive   *keepAlive

	// The link can finish a call from another goroutine.
	mu          sync.Mutex
	told        event.Reply
	silentSince time.Duration
	streaming   *liveBody
	finished    bool
}

// Carry takes a call through the proxy, as far as the head of its reply. It is the entry for every
// transport. With no dialer, the call is for the proxy's upstream. The caller hangs the delivery up.
func (l *Link) Carry(ctx context.Context, request *event.Request, dialer Dialer, sessions Sessions) (Delivery, error) {
	c := l.receive(ctx, request, dialer, sessions)
	if c == nil {
		return nil, ErrSevered
	}
	d := &delivery{call: c}
	if c.session != nil {
		d.reply = c.session.Respond(c.decide)
	} else {
		d.reply = c.decide()
	}
	d.live = c.streaming
	if err := d.begin(); err != nil {
		d.HangUp()
		return nil, err
	}
	return d, nil
}

// receive describes a request and puts it on the tape. It returns nil if the link is cut.
func (l *Link) receive(ctx context.Context, request *event.Request, dialer Dialer, sessions Sessions) *call {
	p := l.proxy
	c := &call{link: l, dialer: dialer, silentSince: forever}
	c.Call = upstream.Call{Task: l.taskOr(request.Header.Get(TaskHeader)), Start: l.start}
	if c.Task == "" && p.Attribute != nil {
		c.Task = p.Attribute(request)
	} else if l.task != "" && p.Reassign != nil {
		c.Task = p.Reassign(l.task, request)
	}
	if !l.admit(c.Task, request.URL, string(request.Body[max(0, len(request.Body)-128):])) {
		return nil
	}
	c.Request = p.Log.redactor.Request(request)
	c.Model, c.Threads = p.describer.Request(c.Request), p.describer.Threads()
	c.Output = p.describer.Listed(c.Request).Output
	c.session = sessions.Enter(&c.Call, dialer != nil)
	if p.Upstream != nil && c.Request.Peer != event.Store {
		p.Upstream.Locate(&c.Call)
	}
	now := p.Clock.Now()
	p.land(func(late lateCall) bool { return late.due <= now })

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended != "" {
		return nil
	}
	c.ctx, c.cancel = context.WithCancel(ctx)
	c.N = p.Log.append(&event.Event{Kind: event.KindRequest, Task: c.Task, Start: c.Start, Request: c.Request})
	l.open = append(l.open, c)
	return c
}

// decide applies the faults that are due.
func (c *call) decide() *event.Reply {
	p := c.link.proxy
	c.yieldToOutwaited()
	place := fault.Place{Request: c.Request}
	var reply *event.Reply
	if due := p.Faults.match(c.Task, place); len(due) > 0 {
		reply = (&chain{link: c.link, task: c.Task, place: place, call: c}).run(due)
	}
	switch {
	case reply != nil:
	case c.Request.Peer == event.Store:
		reply = c.keepBooks()
	case c.dialer != nil && c.wanted():
		var live *liveBody
		reply, live = c.dial(c.ctx)
		c.mu.Lock()
		c.streaming = live
		c.mu.Unlock()
	default:
		reply = c.serveWhole()
	}
	if c.faulted.Load() {
		reply.Answer = nil // the tape says what the bytes say
	}
	p.spread(c.Start, c.Task, c.Request.Step)
	return reply
}

// wanted reports whether anyone still waits for the call. Only a late commit lands otherwise.
func (c *call) wanted() bool { return !c.left.Load() && !c.link.IsCut() }

// serveWhole returns the upstream's complete reply, which the caller may change.
func (c *call) serveWhole() *event.Reply {
	switch {
	case !c.wanted(), c.session != nil && !c.session.Admit(c.await):
		return &event.Reply{End: event.Abandoned}
	case c.dialer != nil:
		return c.dialWhole(c.ctx)
	}
	return c.serveStandIn()
}

func (c *call) serveLate() {
	if c.session != nil && !c.session.Admit(nil) {
		return
	}
	if c.dialer == nil {
		c.serveStandIn()
		if c.lateBy.Swap(0) > 0 {
			c.serveStandIn() // it began work in the background, which nobody will ask about
		}
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), time.Minute)
	defer cancel()
	c.dialWhole(ctx)
}

func (c *call) serveStandIn() *event.Reply {
	response := c.link.proxy.Upstream.Serve(&c.Call)
	reply := &response.Reply
	if reply.End == "" {
		reply.End = event.Whole
	}
	if reply.Header == nil {
		reply.Header = map[string][]string{}
	}
	reply.Chunks = c.link.proxy.Log.redactor.Reveal(slices.Clone(reply.Chunks))
	if c.session != nil {
		c.session.Adopt(reply)
	}
	if response.Later > 0 {
		c.lateBy.Store(int64(response.Later))
	}
	if response.Completes != 0 {
		c.link.proxy.land(func(late lateCall) bool { return late.call.N == response.Completes })
	}
	if response.Doubt != nil {
		c.log(event.Event{Kind: event.KindDoubt, Doubt: response.Doubt})
	}
	if response.Outcome.Status == 0 {
		response.Outcome.Status = reply.Status
	}
	c.log(event.Event{Kind: event.KindUpstream, Outcome: &response.Outcome})
	if response.Planned {
		c.mu.Lock()
		c.planned = reply.Status
		c.mu.Unlock()
	}
	return reply
}

func (c *call) log(e event.Event) {
	e.Task, e.Start, e.Call = c.Task, c.Start, c.N
	c.link.proxy.Log.Append(e)
}

// park keeps the agent waiting, and reports whether it is still there afterwards.
func (c *call) park(delay time.Duration, early <-chan struct{}) bool {
	p := c.link.proxy
	until := forever
	if delay != forever {
		until = p.Clock.Now() + delay
	}
	c.parkedUntil.Store(int64(until))
	if delay == forever {
		c.mu.Lock()
		c.silentSince = p.Clock.Now()
		c.mu.Unlock()
		c.await(early)
	} else {
		p.Clock.sleepUntil(until, c.ctx.Done(), c.link.cut, early)
	}
	c.parkedUntil.Store(0)
	if c.ctx.Err() != nil {
		c.left.Store(true)
	}
	if c.left.Load() || early != nil {
		p.spread(c.Start, c.Task, c.Request.Step) // several calls can wake at one instant
	}
	return c.wanted()
}

// await reports whether done was closed before the agent left.
func (c *call) await(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-c.ctx.Done():
	case <-c.link.cut:
	}
	return false
}

// finish puts the reply, as far as the agent got it, on the tape. Only its first use counts.
func (c *call) finish(end event.Ending) {
	p, l := c.link.proxy, c.link
	c.mu.Lock()
	if c.finished {
		c.mu.Unlock()
		return
	}
	c.finished = true
	if c.streaming != nil {
		c.streaming.conclude(event.Abandoned)
	}
	reply := c.told
	if end == event.Abandoned && c.streaming != nil && c.hasAll(&reply) {
		end = event.Whole
	}
	reply.End = end
	reply.Silent = max(p.Clock.Now()-c.silentSince, 0)
	if end != event.Whole {
		reply.Answer = nil
	}
	asPlanned := end == event.Whole && reply.Status == c.planned && !reply.Failed
	p.describer.Reply(c.Request, c.Model, &reply, p.Clock.Time())
	if asPlanned {
		reply.Failed = false
	}
	if c.session != nil {
		c.session.Leave(&reply, c.faulted.Load(), c.killedPeer.Load())
	}
	c.log(event.Event{Kind: event.KindReply, Reply: &reply})
	c.mu.Unlock()

	l.mu.Lock()
	l.open = slices.DeleteFunc(l.open, func(other *call) bool { return other == c })
	l.mu.Unlock()
	if delay := c.lateBy.Swap(0); delay > 0 {
		p.mu.Lock()
		p.late = append(p.late, lateCall{p.Clock.Now() + time.Duration(delay), c})
		p.mu.Unlock()
	}
	p.announceAnswer()
}

// hasAll reports whether a stream has delivered all that matters. Many clients
// hang up at its last event, or at the end of a JSON document, without
// waiting for the connection to end.
func (c *call) hasAll(reply *event.Reply) bool {
	if c.Model != nil {
		answer, ok := c.Model.Codec.DecodeAnswer(reply.Body())
		return ok && answer.Finish != event.Unfinished
	}
	body := bytes.TrimSpace(reply.Body())
	isDocument := len(body) > 0 && (body[0] == '{' || body[0] == '[') && gjson.ValidBytes(body)
	return isDocument || wire.ResultOf(c.Request, reply).Complete
}
