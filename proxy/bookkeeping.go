package proxy

import (
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// keepBooks serves a write to a store that the agent reaches over HTTP. As in a
// database, faults hit the points before and after it, and not the call.
func (c *call) keepBooks() *event.Reply {
	point := event.Point{Site: event.StoreCommit, Name: event.CommitPrefix + c.Request.Name}
	if c.link.Point(c.Task, point) == nil {
		reply := c.serveWhole()
		if point.After = true; c.link.Point(c.Task, point) == nil {
			return reply
		}
	}
	if !c.wanted() {
		return &event.Reply{End: event.Abandoned}
	}
	const unavailable, body = 503, `{"error":{"message":"Service Unavailable"}}`
	reply := upstream.ReplyOf(wire.ProtocolOf(c.Request).Answer(c.Request, unavailable, body))
	return &reply
}
