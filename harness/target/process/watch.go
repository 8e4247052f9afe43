package process

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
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
	// redirected has the addresses whose connections mishap carries if it can.
	redirected sync.Map

	// marks has its own lock, since it is fed with the log locked.
	marks touch.Marks

	mu        sync.Mutex
	readAfter map[string]int
	appending map[string]bool
	written   map[string]bool // files
	// noted has each target's latest act since the call that notedAt counts.
	noted   map[string]event.Act
	notedAt int64
}

// namedPlaces are those by which the tape names a run's files.
func (r *run) namedPlaces() places {
	return append(places{{runDirMark, r.path("run")}, {"$TMPDIR", r.path("tmp")}}, r.places...)
}

func newWatcher(s *start) *watcher {
	w := &watcher{
		start: s, places: s.namedPlaces(),
		readAfter: map[string]int{}, appending: map[string]bool{}, written: map[string]bool{},
	}
	s.proxy.Log.Observe(func(e *event.Event) {
		w.marks.Observe(e)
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
	case act == event.Run && target == wrapperProgram() && w.noted != nil: // the first run shows that it was watched
		return
	case act == event.Run:
		t.Target = filepath.Base(target)
	case act.OnFile():
		t.Target = w.places.name(target)
		t.ReadAfter = w.readAfter[target]
		if view.Within(target, w.scratch) && t.Target == target || touch.IsToolchain(t.Target) {
			return
		}
		if act == event.WriteFile && w.appending[target] {
			t.Act = event.AppendFile
		}
		w.written[target] = true
	default:
		if _, redirected := w.redirected.Load(target); redirected && act == event.Send {
			t.Act = event.Bypass // what it is has yet to be seen
		}
	}
	w.note(t)
}

func (w *watcher) unanswered(address string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.note(event.Touch{Act: event.Connect, Target: address, Unanswered: true})
}

func (w *watcher) note(t event.Touch) {
	if calls := w.calls.Load(); w.noted == nil || calls != w.notedAt {
		w.noted = map[string]event.Act{}
		w.notedAt = calls
	}
	if w.noted[t.Target] != t.Act {
		w.noted[t.Target] = t.Act
		w.progress.Add(1)
		if t.Act != event.Run && !t.Act.OnFile() {
			t.Variable = w.variableOf(t.Target)
		}
		w.log(event.Event{Kind: event.KindTouch, Touch: &t})
	}
}

// lookInside says what the files that the start wrote now hold.
func (w *watcher) lookInside() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(w.written)) {
		place := path
		if w.view != nil {
			place = w.view.Find(path)
		}
		if holds := w.marks.In(endOf(place)); len(holds) > 0 {
			w.note(event.Touch{Act: event.LeaveFile, Target: w.places.name(path), Holds: holds})
		}
	}
}

// endOf returns the last part of a regular file, which is where a run adds to it.
func endOf(path string) []byte {
	const most = 8 << 20
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-most, 0), most)) // a part will do
	return data
}
