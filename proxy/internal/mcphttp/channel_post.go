package mcphttp

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// Post carries a message to the channel's endpoint. The agent gets a 202, and the response on its stream.
func (c *Channel) Post(
	client context.Context, link *proxy.Link, request *event.Request, dialer proxy.Dialer,
) (proxy.Delivery, error) {
	request.URL = mcp.ChannelAddress(request.URL)
	ctx, end := c.begin(request.Body)
	defer context.AfterFunc(client, end)()
	d, err := link.Carry(ctx, request, dialer, c)
	if err != nil {
		end()
		return nil, err
	}
	p := &posted{Delivery: d, channel: c, end: end}
	if message, _ := mcp.Decode(request.Body); !message.IsRequest() || d.Head().Status != http.StatusOK {
		return p, nil
	}
	// What is due is on the stream before the 202, or the agent would look idle while it is on its way.
	for d.Ready() || d.Whole() {
		if !p.step() {
			return accepted{}, nil
		}
	}
	d.CountAs(func(parked bool) int {
		if parked {
			return 0
		}
		return -1 // it is at work, with no request to show for it
	})
	go func() {
		for p.step() {
		}
	}()
	return accepted{}, nil
}

// posted is the reply to a message that was posted to a channel.
type posted struct {
	proxy.Delivery
	channel   *Channel
	end       func()
	partial   []byte
	responded bool
}

func (p *posted) HangUp() {
	p.Delivery.HangUp()
	p.end()
}

// step moves one piece onto the channel, and reports whether there may be more.
func (p *posted) step() bool {
	data, err := p.Next()
	if err == nil {
		var responded bool
		p.partial, responded = p.channel.relay(append(p.partial, data...))
		p.responded = p.responded || responded
		return true
	}
	// There is one stream for every reply, so a reply that is cut is the end of that.
	if !p.responded && (errors.Is(err, io.EOF) || errors.Is(err, proxy.ErrReset)) {
		p.channel.close(err)
	}
	p.HangUp()
	return false
}

// accepted is the 202, which is no part of the tape.
type accepted struct{}

func (accepted) Head() *event.Reply     { return &event.Reply{Status: http.StatusAccepted} }
func (accepted) Ready() bool            { return false }
func (accepted) Next() ([]byte, error)  { return nil, io.EOF }
func (accepted) Whole() bool            { return true }
func (accepted) HangUp()                {}
func (accepted) CountAs(func(bool) int) {}
