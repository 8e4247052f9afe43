package proxy

import (
	"net/http"

	"github.com/mishap-dev/mishap/proxy/internal/mcphttp"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

func (c *call) isMCP() bool { return c.Request.Wire == mcp.Wire }

// enterSession settles the requests that the transport answers by itself:
// one in a session that has ended, and one that resumes a stream.
func (c *call) enterSession() {
	servers := &c.link.proxy.mcp
	if c.settled = servers.Refusal(c.Request); c.channel != nil && c.channel.IsClosed() {
		c.settled = mcphttp.Gone()
	}
	cut, rest := servers.Resumed(c.Request)
	if cut == nil || c.settled != nil {
		return
	}
	c.Request.Name, c.Request.Resumes, c.Task = "session/resume", cut.N, cut.Task
	if c.dialer == nil {
		c.settled = mcphttp.Stream(rest)
	}
}

// adopt makes a stand-in's reply one of this session, and keeps it in case a fault cuts it.
func (c *call) adopt(reply *event.Reply) {
	if len(c.Questions) > 0 {
		_, rest := mcp.Questions(reply.Body()) // they have been asked
		reply.Chunks = wire.Chunks(reply.Header, rest)
	}
	c.link.proxy.mcp.Adopt(c.Request, reply)
	if wire.IsEventStream(reply.Header) {
		c.mu.Lock()
		c.stream = reply.Body()
		c.mu.Unlock()
	}
}

// leaveSession notes what a reply, as far as it was delivered, means for the requests to come.
func (c *call) leaveSession(reply *event.Reply) {
	servers, request := &c.link.proxy.mcp, c.Request
	switch {
	case c.killedPeer.Load() && c.channel != nil:
		c.channel.Close(errReset)
	case c.killedPeer.Load(), reply.Status == http.StatusNotFound && c.faulted,
		reply.Status/100 == 2 && request.Method == http.MethodDelete:
		servers.End(request)
	case reply.Status != http.StatusOK:
	case mcp.Opens(request):
		servers.Began(request, reply)
	case !reply.Failed || !wire.IsEventStream(reply.Header) || wire.ResultOf(request, reply).Complete:
	case request.Resumes != 0 && c.dialer != nil:
		servers.Keep(request, reply.Body(), &mcphttp.Cut{N: request.Resumes, Task: c.Task})
	case request.Class != event.Listen && (c.dialer != nil || c.stream != nil):
		servers.Keep(request, reply.Body(), &mcphttp.Cut{N: c.N, Task: c.Task, Stream: c.stream})
	}
}
