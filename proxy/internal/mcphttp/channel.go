package mcphttp

import (
	"context"
	"math"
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
	toClient *pipe
	ctx      context.Context
	stop     context.CancelFunc

	mu      sync.Mutex
	open    map[string]context.CancelFunc // requests, by id
	partial []byte                        // from the server, short of an event
	waiting []*awaited                    // of a real server; oldest first
}

func endpointKey(u *url.URL) string { return u.Host + u.Path + "?" + u.Query().Encode() }

// Open makes the channel of a stream that has named its endpoint. It is nil if that is no URL.
func (s *Servers) Open(stream *url.URL, endpoint string) *Channel {
	address, err := stream.Parse(endpoint)
	if err != nil {
		return nil
	}
	c := &Channel{toClient: newPipe(), open: map[string]context.CancelFunc{}}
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

// Next returns what the client is to read next.
func (c *Channel) Next() ([]byte, error) { return c.toClient.take(math.MaxInt) }

// IsIdle reports whether the client has been sent all that there is.
func (c *Channel) IsIdle() bool { return c.toClient.isIdle() }

// Close ends the stream with this error, and with it the session.
func (c *Channel) Close(err error) {
	c.toClient.write(nil, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.waiting {
		a.body.write(nil, err)
	}
	c.stop()
}

// IsClosed reports whether the session has ended.
func (c *Channel) IsClosed() bool { return c.ctx.Err() != nil }

// Begin returns the context of a message from the client. A request outlives its
// POST: it lasts until the client cancels it, the stream closes or end is called.
func (c *Channel) Begin(body []byte) (ctx context.Context, end func()) {
	message, _ := mcp.Decode(body)
	parent := c.ctx
	if c.IsClosed() {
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

// Relay sends the client the whole messages in a reply's body, and returns what is left of it.
func (c *Channel) Relay(body []byte) (rest []byte, responded bool) {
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
