package process

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/harness/target/process/internal/warm"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

const (
	// templatesPerAgent each serve one process of a run, and any more are cold. So all differ in Python's hash
	// seed, and in any id that a package makes up as it is imported, just as they do when all are cold.
	templatesPerAgent = 2
	// betweenTemplates sets apart the times that they take at import, even in whole seconds.
	betweenTemplates = time.Second
	// farAhead is how much time a run may have skipped before a start, for a template's date to pass for its own.
	farAhead = 10 * time.Second
	// runsBesideTemplates is how many runs must still fit in memory.
	runsBesideTemplates = 2
)

// A warmer gives a Python agent warm starts. See the package warm.
type warmer struct {
	*agent
	mu sync.Mutex
	// plan comes of the first baseline, whose scratch folder was witnessed.
	plan      *warm.Plan
	witnessed string
	watching  atomic.Bool
	homes     []*run
	// templates are made when a start first needs them. Closers end those that have been.
	templates []func() (*warm.Template, error)
	closers   []func()
	obstacle  string
}

// newWarmer returns nil where every start is cold.
func (a *agent) newWarmer() *warmer {
	if a.ColdStarts || !a.support.Supervises || a.Warp > 1 {
		return nil
	}
	return &warmer{agent: a}
}

// Prepare starts the first template.
func (w *warmer) Prepare(ctx context.Context) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	plan := w.plan
	if w.plan = nil; plan == nil {
		return w.templates != nil
	}
	if plan.Worthwhile() {
		homes, err := w.makeHomes()
		if err != nil {
			w.obstacle = err.Error()
			return false
		}
		if first := plan.Start(ctx, homes[0]); first != nil {
			w.closers = append(w.closers, first.Close)
			w.templates = append(w.templates, func() (*warm.Template, error) { return first, nil }, w.later(ctx, plan, homes[1]))
		}
	}
	w.obstacle = plan.Obstacle()
	return w.templates != nil
}

func (w *warmer) later(ctx context.Context, plan *warm.Plan, home warm.Home) func() (*warm.Template, error) {
	earliest := time.Now().Add(betweenTemplates)
	return sync.OnceValues(func() (*warm.Template, error) {
		time.Sleep(time.Until(earliest))
		t, err := plan.Try(ctx, home)
		if err == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.closers = append(w.closers, t.Close)
		}
		return t, err
	})
}

func (w *warmer) noteCold(why error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.obstacle = why.Error()
}

// Obstacle says why starts have had to do slow imports themselves.
func (w *warmer) Obstacle() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.obstacle
}

func (w *warmer) makeHomes() (homes []warm.Home, _ error) {
	if reaper.FreeMemory() < (templatesPerAgent+runsBesideTemplates)*memoryPerRun {
		return nil, errors.New("there is too little free memory to keep its packages loaded")
	}
	for range templatesPerAgent {
		r := &run{agent: w.agent}
		w.homes = append(w.homes, r)
		if err := r.makeScratch(); err != nil {
			return nil, err
		}
		temp := w.homes[0].path("tmp")
		homes = append(homes, warm.Home{
			Scratch:  r.scratch,
			Temp:     temp,
			Adapt:    strings.NewReplacer(w.witnessed+"/tmp", temp, w.witnessed, r.scratch).Replace,
			Isolate:  w.isolated && reaper.Privileged(),
			Writable: append(slices.Clone(w.files.writable), scratchRoot()),
			Shared:   w.files.toolchain,
			IsShared: w.isToolchain,
			Absent:   w.files.absent,
			Exists:   w.files.existsAtFirst,
			Reads:    w.files.need.proven.Load(),
			Instead:  (&start{run: r, dir: r.scratch}).patchedBundle,
		})
	}
	return homes, nil
}

func (w *warmer) isToolchain(path string) bool { return touch.IsToolchain(w.places.name(path)) }

func (w *warmer) close() {
	for _, closeTemplate := range w.closers {
		closeTemplate()
	}
	for _, home := range w.homes {
		removeTree(home.scratch)
	}
}

// joinWarmStarts has a start witnessed, forked or left alone. It comes before the
// command is made, and returns what to do once that has ended.
func (s *start) joinWarmStarts() (end func() error) {
	w, end := s.warmer, func() error { return nil }
	var serve func(net.Conn)
	switch {
	case w == nil:
		return end
	case s.watched && !w.watching.Swap(true):
		serve, end = w.witness(s)
	case s.warm && s.Number <= templatesPerAgent && time.Until(s.proxy.Clock.Time()) < farAhead:
		serve, end = w.fork(s)
	}
	if serve == nil {
		return end
	}
	socket := s.dir + "/warm.sock"
	if listener, err := net.Listen("unix", socket); err == nil { // without it, the start is cold
		s.env[warm.Variable] = socket
		s.gateway.Serve(listener, serve)
	}
	return end
}

func (w *warmer) witness(s *start) (serve func(net.Conn), end func() error) {
	witness := &warm.Witness{}
	s.supervisor.Watcher = importWatcher{s.supervisor.Watcher, s, witness}
	route := s.supervisor.Route
	s.supervisor.Route = func(dial supervisor.Dial) supervisor.Route {
		if dial.Address.IsValid() {
			witness.Touched(dial.Address.String())
		}
		return route(dial)
	}
	return func(conn net.Conn) { witness.Serve(conn, s.process.Launched) }, func() error {
		plan := witness.Plan(warm.Run{Varies: s.varies, Owns: func(path string) bool {
			return s.hasChanged(path) || s.view.IsReal(path) && !s.isMishaps(path) && !w.isToolchain(path)
		}})
		w.mu.Lock()
		defer w.mu.Unlock()
		w.plan, w.witnessed = plan, s.scratch
		return nil
	}
}

func (w *warmer) fork(s *start) (serve func(net.Conn), end func() error) {
	turn := s.Number - 1
	if turn > 0 && s.alive.Load() == 1 {
		defer s.proxy.Clock.Pause()() // the wait for a template is not the agent's time
	}
	template, err := w.templates[turn]()
	if err != nil {
		w.noteCold(err)
		return nil, func() error { return nil }
	}
	forked := &warm.Start{
		Template: template, Reaper: s.process.Reaper, Supervisor: s.supervisor, Rules: *rulesOf(s.supervisor),
		Equivalent: func(name, value, templates string) bool {
			return value == s.path("tmp") || namesCopies(name) &&
				slices.Equal(withoutCopies(value, s.scratch), withoutCopies(templates, w.homes[turn].scratch))
		},
		Owns: s.hasChanged,
		Cold: w.noteCold,
	}
	return forked.Serve, forked.End
}

// hasChanged reports whether the run has made, changed or removed a file.
func (r *run) hasChanged(path string) bool {
	place := r.view.Find(path)
	if !view.Within(place, r.view.Folder) {
		return false
	}
	_, err := os.Lstat(place)
	return err == nil || r.files.existsAtFirst(path)
}

// existsAtFirst reports whether a run finds a path as it begins.
func (f *privateFiles) existsAtFirst(path string) bool {
	_, err := os.Lstat(path)
	return err == nil && !slices.ContainsFunc(f.absent, func(root string) bool { return view.Within(path, root) })
}

// isMishaps reports whether a path is in the run's scratch folder, and not under {run_dir}.
func (r *run) isMishaps(path string) bool {
	return view.Within(path, r.scratch) && !view.Within(path, r.path("run"))
}

// varies reports whether a variable's value is the run's own.
func (s *start) varies(name, value string) bool {
	if namesCopies(name) || value == s.path("tmp") {
		return false
	}
	return strings.Contains(value, s.root) || strings.Contains(value, s.id()) ||
		!s.isolated && (name == "PORT" && s.port != 0 || strings.Contains(value, "127.0.0.1:"))
}

// namesCopies reports whether a variable leads to files of which each run, and each template, has the same copy.
func namesCopies(name string) bool {
	return slices.Contains(trustVariables, name) || name == "PATH" || name == "PYTHONPATH" || name == "NODE_OPTIONS"
}

// withoutCopies takes mishap's own files out of such a variable's value. Those of {run_dir} are the agent's.
func withoutCopies(value, scratch string) []string {
	return slices.DeleteFunc(filepath.SplitList(value), func(path string) bool {
		return strings.Contains(path, scratch) && !strings.Contains(path, scratch+"/run")
	})
}

// An importWatcher tells a witness, too, what the agent does.
type importWatcher struct {
	supervisor.Watcher
	start   *start
	witness *warm.Witness
}

func (w importWatcher) Looked(path string) {
	w.Watcher.Looked(path)
	w.witness.Looked(path)
}

func (w importWatcher) Touched(act event.Act, target string) {
	w.Watcher.Touched(act, target)
	isPrivate := act.OnFile() && !w.start.view.IsReal(target)
	switch {
	case view.Within(target, w.start.path("tmp")):
		w.witness.Borrowed(target)
	case act == event.Run, w.start.isMishaps(target), w.start.warmer.isToolchain(target):
	case isPrivate && act == event.ChangeMode: // the template shows whether it is a folder's
	case isPrivate && (act == event.CreateFile || act == event.CreateFolder):
		w.witness.Created(target)
	default:
		w.witness.Touched(target)
	}
}
