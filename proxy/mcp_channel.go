package proxy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/mishap-dev/mishap/proxy/internal/mcphttp"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// An opening is the start of a stream that may turn out to be a channel of HTTP+SSE.
type opening struct {
	url  *url.URL
	read []byte
}

// watchForEndpoint takes the next piece of such a stream, and returns what the agent gets of
// it now. From the endpoint on, the agent reads the channel, which the stream only feeds.
func (d *Delivery) watchForEndpoint(data []byte) []byte {
	const patience = 64 << 10
	o := d.opening
	handed := len(o.read)
	o.read = append(o.read, data...)
	endpoint, start, decided := mcp.Endpoint(o.read)
	if decided || len(o.read) > patience {
		d.opening = nil
	}
	if endpoint == "" {
		return data
	}
	channel := d.link.proxy.mcp.Open(o.url, endpoint)
	if channel == nil {
		return data
	}
	d.listening.Store(channel)
	channel.FromServer(slices.Clone(o.read[len(start):]))
	go func() {
		data, err := d.nextOwn()
		for ; err == nil; data, err = d.nextOwn() {
			channel.FromServer(data)
		}
		channel.Close(err)
	}()
	return start[handed:]
}

// ChannelAt returns the channel whose endpoint is at the address, or nil.
func (l *Link) ChannelAt(address *url.URL) *mcphttp.Channel { return l.proxy.mcp.ChannelAt(address) }

// MayOpenChannel has the reply, a stream from the address, watched for a channel's endpoint.
func (d *Delivery) MayOpenChannel(address *url.URL) { d.opening = &opening{url: address} }

// Post carries a message to a channel's endpoint. The agent gets a 202, and the response on its stream.
func (l *Link) Post(
	client context.Context, channel *mcphttp.Channel, request *event.Request, dialer Dialer,
) (*Delivery, error) {
	ctx, end := channel.Begin(request.Body)
	defer context.AfterFunc(client, end)()
	d, err := l.carry(ctx, request, dialer, channel)
	if message, _ := mcp.Decode(request.Body); err != nil || !message.IsRequest() || d.reply.Status != http.StatusOK {
		if err != nil {
			end()
		} else {
			context.AfterFunc(d.ctx, end)
		}
		return d, err
	}
	r := &relay{Delivery: d, end: end}
	// What is due is on the stream before the 202, or the agent would look idle while it is on its way.
	for (d.read < d.sent || d.Whole()) && r.step() {
	}
	if !r.done {
		d.detached.Store(true)
		go func() {
			for r.step() {
			}
		}()
	}
	// The 202 is no part of the tape, so its call has nothing left to finish.
	accepted := &call{link: l, ctx: client, cancel: func() {}, finished: true}
	return &Delivery{call: accepted, reply: &event.Reply{Status: http.StatusAccepted, End: event.Whole}}, nil
}

// A relay moves the reply to a posted request onto its channel.
type relay struct {
	*Delivery
	end             func()
	partial         []byte
	responded, done bool
}

// step moves one piece, and reports whether there may be more.
func (r *relay) step() bool {
	data, err := r.Next()
	if err == nil {
		var responded bool
		r.partial, responded = r.channel.Relay(append(r.partial, data...))
		r.responded = r.responded || responded
		return true
	}
	// There is one stream for every reply, so a reply that is cut is the end of that.
	if !r.responded && (errors.Is(err, io.EOF) || errors.Is(err, errReset)) {
		r.channel.Close(err)
	}
	r.HangUp()
	r.end()
	r.done = true
	return false
}

// parkedCalls is what the call adds to [Link.Parked], whose count is compared with the agent's open requests.
func (c *call) parkedCalls(parked bool) int {
	switch channel := c.listening.Load(); {
	case c.detached.Load() && !parked:
		return -1 // it is at work, with no request to show for it
	case !parked, c.detached.Load(), channel != nil && !channel.IsIdle():
		return 0
	}
	return 1
}
