package mcphttp

import (
	"net/http"
	"sync/atomic"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// A call is the [proxy.Session] of one message.
type call struct {
	*upstream.Call
	servers   *Servers
	channel   *Channel // that it was posted to, if any
	live      bool
	settled   *event.Reply // if the transport answers by itself
	interview *interview
	asking    bool                   // the reply began with a question, and has not ended
	stream    atomic.Pointer[[]byte] // a stand-in's whole reply, if it can be resumed
}

// Enter implements [proxy.Sessions].
func (s *Servers) Enter(u *upstream.Call, live bool) proxy.Session { return s.enter(u, live, nil) }

// Enter implements [proxy.Sessions] for the messages that are posted to the channel.
func (c *Channel) Enter(u *upstream.Call, live bool) proxy.Session {
	return c.servers.enter(u, live, c)
}

// enter settles a request in a session that has ended, and one that resumes a stream.
func (s *Servers) enter(u *upstream.Call, live bool, channel *Channel) proxy.Session {
	if u.Request.Wire != mcp.Wire {
		return nil
	}
	c := &call{Call: u, servers: s, channel: channel, live: live, settled: s.refuse(u.Request)}
	if channel != nil && channel.isClosed() {
		c.settled = gone()
	}
	if cut, rest := s.resumed(c.Request); cut != nil && c.settled == nil {
		c.Request.Name, c.Request.Resumes, c.Task = "session/resume", cut.n, cut.task
		if !live {
			c.settled = streamOf(rest)
		}
	}
	return c
}

func (c *call) Respond(decide func() *event.Reply) *event.Reply {
	switch {
	case c.settled != nil:
		return c.settled
	case len(c.Questions) > 0 && !c.live:
		return c.respondAsking(decide)
	case c.Request.Class == event.Protocol:
		defer c.servers.hear(c.Request)
	}
	return decide()
}

// Adopt gives a recorded reply ids that no other connection has, and keeps it in case a fault cuts it.
func (c *call) Adopt(reply *event.Reply) {
	if len(c.Questions) > 0 {
		_, rest := mcp.Questions(reply.Body()) // they have been asked
		reply.Chunks = wire.Chunks(reply.Header, rest)
	}
	s := c.servers
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adoptSession(c.Request, reply)
	if wire.IsEventStream(reply.Header) {
		if !s.adoptEndpoint(c.Request, reply) {
			s.adoptEventIDs(reply)
		}
		c.stream.Store(new(reply.Body()))
	}
}

// Leave notes what a reply means for the requests to come.
func (c *call) Leave(reply *event.Reply, faulted, killed bool) {
	switch s, request, stream := c.servers, c.Request, c.stream.Load(); {
	case killed && c.channel != nil:
		c.channel.close(proxy.ErrReset)
	case killed, reply.Status == http.StatusNotFound && faulted,
		reply.Status/100 == 2 && request.Method == http.MethodDelete:
		s.end(request)
	case reply.Status != http.StatusOK:
	case mcp.Opens(request):
		s.began(request, reply)
	case !reply.Failed || !wire.IsEventStream(reply.Header) || wire.ResultOf(request, reply).Complete:
	case request.Resumes != 0 && c.live:
		s.keep(request, reply.Body(), &cutCall{n: request.Resumes, task: c.Task})
	case request.Class == event.Listen:
	case c.live:
		s.keep(request, reply.Body(), &cutCall{n: c.N, task: c.Task})
	case stream != nil:
		s.keep(request, reply.Body(), &cutCall{n: c.N, task: c.Task, stream: *stream})
	}
}
