package mcphttp

import (
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// An interview is a reply that begins with the server's questions. The call goes on, and
// can take effect, only once the agent has answered them in requests of its own.
type interview struct {
	asked    chan []byte  // the events of each question; closed when the rest is decided
	rest     *event.Reply // as the faults left it
	begun    bool
	answered atomic.Bool
}

// respondAsking returns at the first question, unless a fault answers before the upstream is reached.
func (c *call) respondAsking(decide func() *event.Reply) *event.Reply {
	in := &interview{asked: make(chan []byte, len(c.Questions))}
	c.interview = in
	go func() {
		defer close(in.asked)
		in.rest = decide()
	}()
	first, asks := <-in.asked
	if !asks {
		return in.rest
	}
	reply := streamOf(first)
	reply.End, c.asking = "", true
	return reply
}

// Admit puts the questions, once, and reports whether the agent answered them all.
func (c *call) Admit(await func(<-chan struct{}) bool) bool {
	in := c.interview
	if in == nil || await == nil || in.begun {
		return in == nil || in.answered.Load()
	}
	in.begun = true
	for _, question := range c.Questions {
		answered, forget := c.servers.expect(c.Request, question.ID)
		defer forget()
		if in.asked <- question.Events; !await(answered) {
			return false
		}
	}
	in.answered.Store(true)
	return true
}

// Continue waits for the next question, or else for the rest of the reply.
func (c *call) Continue(reply *event.Reply) {
	if !c.asking {
		return
	}
	if question, more := <-c.interview.asked; more {
		reply.Chunks = append(reply.Chunks, event.Chunk{Data: question})
		return
	}
	rest := c.interview.rest
	c.asking, reply.End, reply.Failed = false, rest.End, rest.Failed
	switch body := rest.Body(); {
	case rest.Status == 0:
	case rest.Status != http.StatusOK:
		reply.End = event.Reset // the headers have left, so a gateway can only break the stream
	case !wire.IsEventStream(rest.Header) && len(body) > 0:
		reply.Chunks = append(reply.Chunks, event.Chunk{Data: mcp.AsEvent(string(body))})
	default:
		reply.Chunks = append(reply.Chunks, rest.Chunks...)
	}
}

// expect returns a channel that is closed once the client has answered a question
// that was asked in the reply to r. Call forget when the answer no longer matters.
func (s *Servers) expect(r *event.Request, id string) (answered <-chan struct{}, forget func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key, done := inSession{sessionOf(r), id}, make(chan struct{})
	put(&s.questions, key, append(s.questions[key], done))
	return done, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.questions[key] = slices.DeleteFunc(s.questions[key], func(other chan struct{}) bool { return other == done })
		if len(s.questions[key]) == 0 {
			delete(s.questions, key)
		}
	}
}

// hear takes a client's message, which may be such an answer.
func (s *Servers) hear(r *event.Request) {
	message, _ := mcp.Decode(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	key := inSession{sessionOf(r), message.ID}
	if waiting := s.questions[key]; message.IsResponse() && len(waiting) > 0 {
		close(waiting[0])
		s.questions[key] = waiting[1:]
	}
}
