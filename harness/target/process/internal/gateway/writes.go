package gateway

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// longestWrite bounds the wait for a write that the agent has begun, in case it never ends it.
const longestWrite = 15 * time.Second

// Writes counts the writes to a store that are under way.
type Writes struct{ open *semaphore.Weighted }

const maxWrites = 1 << 30

func newWrites() Writes { return Writes{semaphore.NewWeighted(maxWrites)} }

// Pause waits for those under way, and lets no other begin until it is resumed.
func (w Writes) Pause(ctx context.Context) (resume func()) {
	ctx, cancel := context.WithTimeout(ctx, longestWrite)
	defer cancel()
	if w.open.Acquire(ctx, maxWrites) != nil {
		return func() {}
	}
	return sync.OnceFunc(func() { w.open.Release(maxWrites) })
}

// A Store is the agent's store, as all the starts of a run share it. Each task has
// one write at a time, so the tape has its reports in the order of the writes.
type Store struct {
	Writes

	writing sync.Map // by task, a channel that is closed when its write ends
}

// NewStore returns one with no write under way.
func NewStore() *Store { return &Store{Writes: newWrites()} }

// begin waits until the task may write. It returns nil if the context ends first.
func (s *Store) begin(ctx context.Context, task string) (end func()) {
	if s.open.Acquire(ctx, 1) != nil {
		return nil
	}
	own := make(chan struct{})
	for {
		other, busy := s.writing.LoadOrStore(task, own)
		if !busy {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			s.open.Release(1)
			return nil
		}
	}
	return func() {
		s.writing.Delete(task)
		close(own)
		s.open.Release(1)
	}
}
