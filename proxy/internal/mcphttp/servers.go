// Package mcphttp is MCP's transport, on top of package httpproxy. It keeps what lasts between requests:
// sessions, streams that can be resumed, the channels of HTTP+SSE, and a server's questions to its client.
//
// That state belongs to a run and not to a task, since an agent's tasks share their connections.
package mcphttp

import (
	"maps"
	"net/http"
	"sync"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// Servers is the state of every MCP server of a run. The zero value is ready, and safe for concurrent use.
type Servers struct {
	mu        sync.Mutex
	uses      map[string]int // of each recorded id, so that none is given out twice
	ended     map[session]bool
	cut       map[inSession]*cutCall // by event id
	channels  map[string]*Channel
	questions map[inSession][]chan struct{} // by request id
}

// Forget drops the sessions, streams and channels that have ended.
func (s *Servers) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended, s.cut = nil, nil
	maps.DeleteFunc(s.channels, func(_ string, c *Channel) bool { return c.isClosed() })
}

type session struct{ url, id string }

// inSession is an id that means something only within its session.
type inSession struct {
	session
	id string
}

func sessionOf(r *event.Request) session { return session{r.URL, r.Header.Get(mcp.SessionHeader)} }

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// use counts the earlier uses of a recorded id.
func (s *Servers) use(id string) (earlier int) {
	earlier = s.uses[id]
	put(&s.uses, id, earlier+1)
	return earlier
}

// streamOf is a whole reply of server-sent events.
func streamOf(events []byte) *event.Reply {
	header := http.Header{"Content-Type": {mcp.EventStream}}
	return &event.Reply{Status: http.StatusOK, End: event.Whole, Header: header, Chunks: wire.Chunks(header, events)}
}
