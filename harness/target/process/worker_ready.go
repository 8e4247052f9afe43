package process

import (
	"context"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
)

const (
	// readyAfter is how long a worker must be idle, or have been connected, to be taken to be waiting for tasks.
	readyAfter = 300 * time.Millisecond
	// longestWarmUp is for a worker that never is. Its broker keeps the task meanwhile.
	longestWarmUp = 20 * time.Second
)

// awaitIdle returns once the start's processes have hardly run for a while or, offline, have dialled the broker that
// long ago. That works in any language, where a worker has no port to ask. It reports false if the start ends first.
func (s *start) awaitIdle(running context.Context, while time.Duration) bool {
	const every = 50 * time.Millisecond
	var idle time.Duration
	for began := time.Now(); idle < while && time.Since(began) < longestWarmUp; {
		select {
		case <-running.Done():
			return false
		case <-time.After(every):
		}
		if idle += every; !s.dialledLive.Load() && slices.ContainsFunc(s.process.Processes(), reaper.Process.Working) {
			idle = max(idle-3*every, 0) // a poll of the broker sets it back, but not to the beginning
		}
	}
	return true
}

// awaitUp waits until so many starts are ready. It reports false if they never will be.
func (s *Server) awaitUp(ctx context.Context, starts int) bool {
	for ; ctx.Err() == nil && s.falseStarts.Load() < maxFalseStarts; time.Sleep(pollInterval) {
		s.mu.Lock()
		up := len(s.up)
		s.mu.Unlock()
		if up >= starts {
			return true
		}
	}
	return false
}

// instance returns a start that is up, or nil.
func (s *Server) instance(number int) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.up, func(i *instance) bool { return i.Number == number }); at >= 0 {
		return s.up[at]
	}
	return nil
}

// excused is the most time that a busy machine has taken from a start that is up.
func (s *Server) excused() (most time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range s.up {
		most = max(most, time.Duration(i.excused.Load()))
	}
	return most
}
