package mcphttp

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// A Channel is one connection of the older HTTP+SSE transport: the client posts to an
// endpoint, gets a 202, and reads every response from one long stream.
//
// A channel hides that. To the tape, the faults and the stand-ins, the response is the reply to its POST.
type Channel struct {
	servers  *Servers
	toClient *pipe
	ctx      context.Context
	stop     context.CancelFunc

	mu      sync.Mutex
	open    map[string]context.CancelFunc // requests, by id
	partial []byte                        // from the server, short of an event
	waiting []*awaited                    // of a real server; oldest first
}

func endpointKey(u *url.URL) string { return u.Host + u.Path + "?" + u.Query().Encode() }

// open makes the channel of a stream that has named its endpoint. It is nil if that is no URL.
func (s *Servers) open(stream *url.URL, endpoint string) *Channel {
	address, err := stream.Parse(endpoint)
	if err != nil {
		return nil
	}
	c := &Channel{servers: s, toClient: newPipe(), open: map[string]context.CancelFunc{}}
	c.ctx, c.stop = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	put(&s.channels, endpointKey(address), c)
	return c
}

// ChannelAt returns the channel that has this endpoint, or nil. It may have closed.
func (s *Servers) ChannelAt(address *url.URL) *Channel {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.channels) == 0 {
		return nil
	}
	return s.channels[endpointKey(address)]
}

// adoptEndpoint leaves a recorded stream only its start, with an endpoint of its own, and keeps it open.
func (s *Servers) adoptEndpoint(r *event.Request, reply *event.Reply) bool {
	endpoint, start, _ := mcp.Endpoint(reply.Body())
	if endpoint == "" {
		return false
	}
	if earlier := s.use(r.URL + " " + endpoint); earlier > 0 {
		separator := "?"
		if strings.Contains(endpoint, "?") {
			separator = "&"
		}
		start = []byte("event: endpoint\ndata: " + endpoint + separator + "connection=" + strconv.Itoa(earlier) + "\n\n")
	}
	reply.Chunks, reply.End = []event.Chunk{{Data: start}}, event.Abandoned
	return true
}

// close ends the stream with this error, and with it the session.
func (c *Channel) close(err error) {
	c.toClient.write(nil, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.waiting {
		a.body.write(nil, err)
	}
	c.stop()
}

// isClosed reports whether the session has ended.
func (c *Channel) isClosed() bool { return c.ctx.Err() != nil }

// begin returns the context of a message from the client. A request outlives its
// POST: it lasts until the client cancels it, the stream closes or end is called.
func (c *Channel) begin(body []byte) (ctx context.Context, end func()) {
	message, _ := mcp.Decode(body)
	parent := c.ctx
	if c.isClosed() {
		parent = context.Background() // it still gets its refusal
	}
	ctx, cancel := context.WithCancel(parent)
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancelled := c.open[message.Cancels()]; cancelled != nil {
		cancelled()
	}
	if !message.IsRequest() {
		return ctx, cancel
	}
	c.open[message.ID] = cancel
	return ctx, func() {
		cancel()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.open, message.ID)
	}
}

// relay sends the client the whole messages in a reply's body, and returns what is left of it.
func (c *Channel) relay(body []byte) (rest []byte, responded bool) {
	for part := range mcp.Parts(body) {
		message, ok := part.Message()
		if !part.Ended && (!ok || mcp.IsStream(body)) {
			return part.Raw, responded
		}
		if ok {
			c.toClient.write(mcp.AsEvent(part.Data), nil)
			responded = responded || message.IsResponse()
		}
	}
	return nil, responded
}
