package mcphttp

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// Await returns a channel that is closed once the client has answered a question
// that was asked in the reply to r. Call forget when the answer no longer matters.
func (s *Servers) Await(r *event.Request, id string) (answered <-chan struct{}, forget func()) {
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

// Hear takes a client's message, which may be such an answer.
func (s *Servers) Hear(r *event.Request) {
	message, _ := mcp.Decode(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	key := inSession{sessionOf(r), message.ID}
	if waiting := s.questions[key]; message.IsResponse() && len(waiting) > 0 {
		close(waiting[0])
		s.questions[key] = waiting[1:]
	}
}
