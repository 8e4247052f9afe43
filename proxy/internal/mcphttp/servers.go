// Package mcphttp keeps what MCP's HTTP transports hold between requests: sessions, streams that can be
// resumed, the channels of HTTP+SSE, and the questions that a server has asked its client.
//
// That state belongs to a run and not to a task, since an agent's tasks share their connections.
package mcphttp

import (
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
	cut       map[inSession]*Cut // by event id
	channels  map[string]*Channel
	questions map[inSession][]chan struct{} // by request id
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

// Adopt makes a recorded reply one of this run, with ids that no other connection has.
func (s *Servers) Adopt(r *event.Request, reply *event.Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adoptSession(r, reply)
	if wire.IsEventStream(reply.Header) && !s.adoptEndpoint(r, reply) {
		s.adoptEventIDs(reply)
	}
}

// Stream is a whole reply of server-sent events.
func Stream(events []byte) *event.Reply {
	header := http.Header{"Content-Type": {mcp.EventStream}}
	return &event.Reply{Status: http.StatusOK, End: event.Whole, Header: header, Chunks: wire.Chunks(header, events)}
}
