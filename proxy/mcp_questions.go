package proxy

import (
	"net/http"

	"github.com/mishap-dev/mishap/proxy/internal/mcphttp"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// An interview is a reply that begins with the server's questions. The call goes on, and
// can take effect, only once the agent has answered them in requests of its own.
type interview struct {
	asked           chan []byte  // the events of each question; closed when the rest is decided
	rest            *event.Reply // as the faults left it
	begun, answered bool
}

// respondAsking returns at the first question, unless a fault answers before the upstream is reached.
func (c *call) respondAsking() *Delivery {
	in := &interview{asked: make(chan []byte, len(c.Questions))}
	c.interview = in
	go func() {
		defer close(in.asked)
		in.rest = c.decide().reply
	}()
	first, asks := <-in.asked
	if !asks {
		return &Delivery{call: c, reply: in.rest}
	}
	reply := mcphttp.Stream(first)
	reply.End = ""
	return &Delivery{call: c, reply: reply, asking: true}
}

// ask puts the questions, once, and reports whether the agent answered them all.
func (c *call) ask() bool {
	in := c.interview
	if in.begun {
		return in.answered
	}
	in.begun = true
	for _, question := range c.Questions {
		answered, forget := c.link.proxy.mcp.Await(c.Request, question.ID)
		defer forget()
		in.asked <- question.Events
		select {
		case <-answered:
		case <-c.ctx.Done():
			return false
		case <-c.link.cut:
			return false
		}
	}
	in.answered = true
	return true
}

// continueAsking waits for the next question, or else for the rest of the reply.
func (d *Delivery) continueAsking() {
	defer d.send()
	if question, more := <-d.interview.asked; more {
		d.reply.Chunks = append(d.reply.Chunks, event.Chunk{Data: question})
		return
	}
	rest := d.interview.rest
	d.asking, d.reply.End = false, rest.End
	switch body := rest.Body(); {
	case rest.Status == 0:
	case rest.Status != http.StatusOK:
		d.reply.End = event.Reset // the headers have left, so a gateway can only break the stream
	case !wire.IsEventStream(rest.Header) && len(body) > 0:
		d.reply.Chunks = append(d.reply.Chunks, event.Chunk{Data: mcp.AsEvent(string(body))})
	default:
		d.reply.Chunks = append(d.reply.Chunks, rest.Chunks...)
	}
	d.mu.Lock()
	d.told.Failed = rest.Failed
	d.mu.Unlock()
}
