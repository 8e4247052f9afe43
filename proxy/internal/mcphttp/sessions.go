package mcphttp

import (
	"fmt"
	"hash/crc32"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// end ends the request's session, if it has one.
func (s *Servers) end(r *event.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if current := sessionOf(r); current.id != "" {
		put(&s.ended, current, true)
		// A client that merely drops the id has not initialized again.
		s.ended[session{url: r.URL}] = true
	}
}

// began notes the session that a reply has opened. A real server may use an id again.
func (s *Servers) began(r *event.Request, reply *event.Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.ended, session{r.URL, reply.Header.Get(mcp.SessionHeader)})
}

// refuse returns the reply to a request whose session has ended, or nil.
func (s *Servers) refuse(r *event.Request) *event.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch current := sessionOf(r); {
	case !s.ended[current]:
		return nil
	case current.id != "":
		return gone()
	case mcp.NeedsSession(r):
		return refusal(http.StatusBadRequest, mcp.SessionMissing())
	}
	return nil
}

// gone is the reply to a request in a session that has ended.
func gone() *event.Reply { return refusal(http.StatusNotFound, mcp.SessionNotFound()) }

func refusal(status int, body []byte) *event.Reply {
	header := http.Header{"Content-Type": {"application/json"}}
	return &event.Reply{Status: status, End: event.Whole, Header: header, Chunks: []event.Chunk{{Data: body}}}
}

// adoptSession gives each initialize a session of its own, and names the request's own in any other reply.
func (s *Servers) adoptSession(r *event.Request, reply *event.Reply) {
	switch recorded, sent := reply.Header.Get(mcp.SessionHeader), sessionOf(r).id; {
	case recorded == "":
	case mcp.Opens(r):
		reply.Header.Set(mcp.SessionHeader, freshID(recorded, s.use(r.URL+" "+recorded)))
	case sent != "":
		reply.Header.Set(mcp.SessionHeader, sent)
	}
}

// freshID keeps the shape of a long id, such as a UUID.
func freshID(recorded string, earlier int) string {
	if earlier == 0 {
		return recorded
	}
	tail := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(recorded))+uint32(earlier))
	return recorded[:max(len(recorded)-len(tail), 0)] + tail
}
