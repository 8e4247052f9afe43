package classify

import (
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

func joinedExchanges(events []event.Event) []event.Exchange {
	exchanges := event.Exchanges(events)
	mcp.Join(exchanges)
	return exchanges
}

// opensChannel knows a stream of MCP's HTTP+SSE. Only its first event shows that it is one.
func opensChannel(r *event.Request, reply *event.Reply) bool {
	if !mcp.AsksForStream(r) {
		return false
	}
	endpoint, _, _ := mcp.Endpoint(reply.Body())
	return endpoint != ""
}

// learnStreams notes which of a recording's streams were such channels.
func (d *Describer) learnStreams(exchanges []event.Exchange) {
	for _, x := range exchanges {
		if x.Reply == nil || !mcp.AsksForStream(x.Request) {
			continue
		}
		if opensChannel(x.Request, x.Reply) {
			d.channels.Store(x.Request.URL, true)
		} else {
			d.channels.LoadOrStore(x.Request.URL, false)
		}
	}
}

func (d *Describer) isChannel(r *event.Request) bool {
	if !mcp.AsksForStream(r) {
		return false
	}
	if learned, known := d.channels.Load(r.URL); known {
		is, _ := learned.(bool)
		return is
	}
	// While recording, only the usual path can say so beforehand. A stream that was taken for a read would never end.
	_, path, _ := scan.SplitURL(r.URL)
	return strings.HasSuffix(path, "/sse")
}

// listensToServer knows MCP's own stream by its address, for clients that send none of the protocol's headers.
func (d *Describer) listensToServer(r *event.Request) bool {
	if !mcp.AsksForStream(r) {
		return false
	}
	_, initialized := d.servers.Load(r.URL)
	return initialized
}
