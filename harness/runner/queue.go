package runner

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/history"
)

const (
	// noticeDelay is how long a queue takes to notice a dead worker.
	noticeDelay    = time.Second
	longestBackoff = 30 * time.Second
)

// A queue says how tasks are delivered again.
type queue struct {
	restartDelay time.Duration
	// patience is how long a task that the agent has only accepted may take.
	patience time.Duration
	// backlog is nil if a failed task is not delivered again.
	backlog *backlog
}

// A backlog paces the failed tasks that wait to be delivered again.
type backlog struct {
	// head is held by the task that is next. The others wait for it in order.
	head chan struct{}
	// window holds a place for each task that is out again.
	window chan struct{}
	// lastCall is closed when the drill's time is up. Each task is then handed out once more, with no pause.
	lastCall chan struct{}
	// waiting counts the tasks that have failed, and are not out again.
	waiting atomic.Int64

	mu       sync.Mutex
	accepted chan struct{} // closed when a task next is
}

func newBacklog() *backlog {
	return &backlog{
		head: make(chan struct{}, 1), window: make(chan struct{}, history.Prefetch),
		lastCall: make(chan struct{}), accepted: make(chan struct{}),
	}
}

// callLast ends the queue's pauses, and reports whether it has any task waiting or out again.
func (b *backlog) callLast() bool {
	if b == nil {
		return false
	}
	hasTasks := b.waiting.Load() > 0 || len(b.window) > 0
	close(b.lastCall)
	return hasTasks
}

func (b *backlog) isClosing() bool {
	select {
	case <-b.lastCall:
		return true
	default:
		return false
	}
}

// awaitTurn holds a failed task for its backoff, and then until another has been accepted, as a consumer
// pauses while its work cannot succeed. Meanwhile one task a second is tried.
// It takes a place in the window, until release.
func (b *backlog) awaitTurn(ctx context.Context, clock *proxy.Clock, backoff time.Duration) bool {
	b.waiting.Add(1)
	defer b.waiting.Add(-1)
	if clock.Rest(ctx, backoff, b.lastCall); ctx.Err() != nil {
		return false
	}
	b.mu.Lock()
	accepted := b.accepted
	b.mu.Unlock()
	clock.Release()
	b.head <- struct{}{}
	clock.Hold()
	defer func() { <-b.head }()
	if !b.isClosing() {
		clock.Rest(ctx, noticeDelay, accepted)
	}
	clock.Release()
	defer clock.Hold()
	select {
	case b.window <- struct{}{}:
	case <-ctx.Done():
	}
	// In virtual time, this task would otherwise race with the one that woke it, and with the next.
	time.Sleep(time.Nanosecond)
	return ctx.Err() == nil
}

func (b *backlog) release() { <-b.window }

func (b *backlog) accept() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.accepted)
	b.accepted = make(chan struct{})
}
