package process

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/tape/event"
)

// lineHeadStart is how long a worker's first call is held while it is recorded. A line
// that only enqueues exits meanwhile, however fast the task is. One that waits cannot.
const lineHeadStart = time.Second

// A submitWatch finds out whether the --drive line gives a task to a worker, and how.
type submitWatch struct {
	start *start
	// taken is closed at the task's first call, and lineEnded at the line's exit.
	taken, lineEnded chan struct{}
	first            sync.Once

	mu        sync.Mutex
	lineBegan bool
	// dialled are the line's addresses, and polled the worker's.
	dialled, polled []string
	// written holds the files that the line wrote.
	written lineFiles
	// outlived means that the task's calls went on after the line's exit.
	outlived bool
}

func watchSubmit(s *start) *submitWatch {
	w := &submitWatch{start: s, taken: make(chan struct{}), lineEnded: make(chan struct{})}
	work := map[int]bool{}
	s.proxy.Log.Observe(func(e *event.Event) {
		w.mu.Lock()
		defer w.mu.Unlock()
		switch {
		case e.Request != nil && new(submission).isWork(e.Request):
			work[e.N] = true
		case e.Reply != nil && work[e.Call] && isClosed(w.lineEnded):
			w.outlived = true
		case e.Touch != nil && e.Touch.Act == event.Connect && !e.Touch.Unanswered:
			w.polled = withAddress(w.polled, e.Touch.Target)
		}
	})
	return w
}

func withAddress(known []string, address string) []string {
	if slices.ContainsFunc(known, func(other string) bool { return sameAddress(other, address) }) {
		return known
	}
	return append(known, address)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// beginLine returns what watches the line's connections, or nil where nothing can.
func (w *submitWatch) beginLine() *supervisor.Supervisor {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lineBegan = true
	if env := w.start.withDotenv(); !w.start.support.Supervises {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			if isRedisURL(env[name]) || slices.Contains(w.start.Live, name) {
				w.dialled = append(w.dialled, socketsOf(env[name])...)
			}
		}
		return nil
	}
	return &supervisor.Supervisor{Watcher: &w.written, Route: func(dial supervisor.Dial) supervisor.Route {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !dial.Silent && !isBackground(dial) {
			w.dialled = withAddress(w.dialled, cmp.Or(dial.Path, dial.Address.String()))
		}
		return supervisor.Route{Pass: true}
	}}
}

// live is asked before each call. The first that no request has led to is that of a submitted task.
func (w *submitWatch) live(u *url.URL) http.RoundTripper {
	w.mu.Lock()
	began, dialled, polled := w.lineBegan, w.dialled, w.polled
	w.mu.Unlock()
	if s := w.start; began && !s.front.wasAsked() {
		w.first.Do(func() {
			delivery := &event.Delivery{Cause: event.First, Request: submitMessage(s.Drive)}
			delivery.Brokers = append(s.brokersAt(dialled, polled), w.written.brokers(s.namedPlaces())...)
			s.proxy.Log.Append(event.Event{Kind: event.KindDelivery, Task: runner.MainTask, Delivery: delivery})
			select {
			case <-w.lineEnded:
			case <-time.After(lineHeadStart):
			}
			close(w.taken)
		})
	}
	return w.start.live(u)
}

// finish waits for the end of the task, after the line has exited well, and puts its claim on the tape.
func (w *submitWatch) finish(ctx context.Context, a *activity, exit event.Exit) error {
	select {
	case <-w.taken:
	case <-ctx.Done():
		return errors.New("the command ended before it had taken a task")
	case <-time.After(backOffQuiet):
		return errors.New("no request but health checks reached the command, and it made no call for a task")
	}
	// Its first call may not be on the tape yet.
	w.start.proxy.Clock.Rest(ctx, briefQuiet, nil)
	for a.quietFor(runner.MainTask) < usualQuiet {
		if !w.start.proxy.Clock.Rest(ctx, followInterval, nil) {
			return errors.New("the worker ended by itself, where it must go on waiting for tasks")
		}
	}
	w.mu.Lock()
	claim := claimOf(exit, !w.outlived)
	w.mu.Unlock()
	w.start.proxy.Log.Append(event.Event{Kind: event.KindClaim, Task: runner.MainTask, Claim: claim})
	return nil
}
