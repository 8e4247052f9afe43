package classify

import (
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// opensChannel knows a stream of MCP's HTTP+SSE. Only its first event shows that it is one.
func opensChannel(r *event.Request, reply *event.Reply) bool {
	if !mcp.AsksForStream(r) {
		return false
	}
	endpoint, _, _ := mcp.Endpoint(reply.Body())
	return endpoint != ""
}

func (d *Describer) isChannel(r *event.Request) bool {
	if !mcp.AsksForStream(r) {
		return false
	}
	_, known := d.channels.Load(r.URL)
	return known
}
