package mcphttp

import (
	"net/http"
	"strconv"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// A cutCall is a call whose stream ended before its response.
type cutCall struct {
	n    int // of the call's request event
	task string
	// stream is all that a stand-in would have sent. A real server keeps its own.
	stream []byte
}

// keep lets a client resume a call from any event of it that was delivered with an id.
func (s *Servers) keep(r *event.Request, delivered []byte, cut *cutCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := range mcp.Events(delivered) {
		if e.Ended && e.ID != "" {
			put(&s.cut, inSession{sessionOf(r), e.ID}, cut)
		}
	}
}

// resumed returns the call that a request resumes, or nil, and the events that the client has yet to see.
func (s *Servers) resumed(r *event.Request) (cut *cutCall, rest []byte) {
	last := r.Header.Get("Last-Event-Id")
	if last == "" || r.Method != http.MethodGet {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if cut = s.cut[inSession{sessionOf(r), last}]; cut == nil {
		return nil, nil
	}
	end := 0
	for e := range mcp.Events(cut.stream) {
		if end += len(e.Raw); e.ID == last {
			return cut, cut.stream[end:]
		}
	}
	return cut, cut.stream // the last event was a question, which came before these
}

// adoptEventIDs keeps ids unique when a recorded stream is played more than once.
func (s *Servers) adoptEventIDs(reply *event.Reply) {
	var chunks []event.Chunk
	changed := false
	for e := range mcp.Events(reply.Body()) {
		if e.ID != "" {
			if earlier := s.use("event " + e.ID); earlier > 0 {
				e.Raw, changed = e.With("id", e.ID+"."+strconv.Itoa(earlier)), true
			}
		}
		chunks = append(chunks, event.Chunk{Data: e.Raw})
	}
	if changed {
		reply.Chunks = chunks
	}
}
