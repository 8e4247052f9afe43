package process

import (
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// A watcher puts what a start does besides its calls on the tape.
type watcher struct {
	*start
	places places
	// progress counts what the agent has not done before.
	progress atomic.Int64
	calls    atomic.Int64 // requests and replies so far

	mu        sync.Mutex
	readAfter map[string]int
	appending map[string]bool
	// noted has each target's latest act since the call that notedAt counts.
	noted   map[string]event.Act
	notedAt int64
}

func newWatcher(s *start) *watcher {
	w := &watcher{
		start: s, places: append(places{{runDirMark, s.path("run")}, {"$TMPDIR", s.path("tmp")}}, s.places...),
		readAfter: map[string]int{}, appending: map[string]bool{},
	}
	s.proxy.Log.Observe(func(e *event.Event) {
		if e.Request != nil || e.Reply != nil {
			w.calls.Add(1)
			w.progress.Add(1)
		}
	})
	return w
}

func (w *watcher) Looked(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.readAfter[path] == 0 {
		w.readAfter[path] = w.proxy.Log.Count()
		w.progress.Add(1)
	}
}

func (w *watcher) Appends(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.appending[path] = true
}

func (w *watcher) Touched(act event.Act, target string) {
	t := event.Touch{Act: act, Target: target}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case act == event.Run:
		t.Target = filepath.Base(target)
	case act.OnFile():
		t.Target, t.ReadAfter = w.places.name(target), w.readAfter[target]
		if view.Within(target, w.scratch) && t.Target == target || touch.IsToolchain(t.Target) {
			return
		}
		if act == event.WriteFile && w.appending[target] {
			t.Act = event.AppendFile
		}
	default:
		t.Variable = w.variableOf(target)
	}
	w.note(t)
}

func (w *watcher) note(t event.Touch) {
	if calls := w.calls.Load(); w.noted == nil || calls != w.notedAt {
		w.noted = map[string]event.Act{}
		w.notedAt = calls
	}
	if w.noted[t.Target] != t.Act {
		w.noted[t.Target] = t.Act
		w.progress.Add(1)
		w.log(event.Event{Kind: event.KindTouch, Touch: &t})
	}
}
