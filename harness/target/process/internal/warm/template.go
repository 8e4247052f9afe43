package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// attempts bounds how often a plan is cut short and tried again.
	attempts = 3
	// importLimit is how long a template may take over all its imports.
	importLimit = 3 * time.Minute
)

// A Home is where a template lives.
type Home struct {
	// Scratch is its folder, which is laid out like a run's.
	Scratch string
	// Temp is the temporary folder of all the agent's templates. If a package keeps that
	// path, each run has a view of it, and a restart finds there what the start before it left.
	Temp string
	// Adapt makes the value that a variable had in the witnessed run fit that folder.
	Adapt func(value string) string
	// Isolate gives it a network namespace.
	Isolate bool
	// Writable must hold all that any run can write, since a fork can only narrow it.
	// The template itself is kept to its folder by its supervisor.
	Writable []string
	// Shared keeps the files that IsShared picks, as it does for runs.
	Shared   *view.View
	IsShared func(path string) bool
	// Absent paths are hidden from it, as they are from runs. Exists reports whether a run finds a path at first.
	Absent []string
	Exists func(path string) bool
	// Reads and Instead are as for a supervisor. Reads may be set only if it will be in every run.
	Reads   bool
	Instead func(path string) string
}

// A Template is a Python process that has done a plan's imports.
type Template struct {
	launch
	line   line
	reaper *reaper.Reaper
	ended  chan struct{}
	// stdout and stderr are the ends that mishap reads.
	stdout, stderr *os.File
	// touched is something that it has tried to reach, or to change for real.
	touched atomic.Pointer[string]
	files   ownFiles

	steps []step
	// What the imports have made, and the paths and the agent's settings that they depend on.
	made     []made
	paths    []string
	settings settings
	// warnings is what the imports wrote on stderr, which each start would have.
	warnings []byte
}

// A failedStep is an import that turns out not to be fit for a template.
type failedStep struct {
	index int
	why   string
}

func (f *failedStep) Error() string { return f.why }

// Start makes a template. It cuts the plan short of any import that
// leaves something behind, and returns nil if what is left is not worthwhile.
func (p *Plan) Start(ctx context.Context, home Home) *Template {
	for attempt := 1; p.Worthwhile(); attempt++ {
		t, err := p.Try(ctx, home)
		if err == nil {
			return t
		}
		if failed, ok := errors.AsType[*failedStep](err); ok && attempt < attempts {
			p.stopAt(failed.index, failed.why)
		} else {
			p.abandon(err)
		}
	}
	return nil
}

// Try makes a template of the plan as it stands.
func (p *Plan) Try(ctx context.Context, home Home) (*Template, error) {
	t := &Template{}
	if err := t.start(ctx, p, home); err != nil {
		t.Close()
		return nil, fmt.Errorf("its packages cannot be imported ahead of time: %w", err)
	}
	return t, nil
}

func (t *Template) start(ctx context.Context, p *Plan, home Home) error {
	ctx, cancel := context.WithTimeout(ctx, importLimit)
	defer cancel()
	socket := home.Scratch + "/warm.sock"
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	closeListener := sync.OnceValue(listener.Close)
	defer func() { _ = closeListener() }()
	guard := t.newSupervisor(home, socket)
	for _, path := range home.Absent {
		if err := guard.View.Hide(path); err != nil {
			return err
		}
	}
	if err := t.spawn(p, home, socket, guard, cancel); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		_ = closeListener()
		t.reaper.Signal(syscall.SIGKILL)
	})()
	conn, err := listener.Accept()
	if err != nil {
		return errors.New("the interpreter does not start by itself")
	}
	_ = closeListener() // a Python that an import starts is to get no role
	t.line = newLine(conn)
	var h hello
	if err := t.line.receive(&h); err != nil {
		return err
	}
	if t.launch, err = readLaunch(h); err != nil {
		return err
	}
	if err := cmp.Or(p.inheritsLike(t.launch), t.line.assign(roleTemplate)); err != nil {
		return err
	}
	t.settings = settings{}
	for i := range p.steps {
		if why := t.doStep(p, i); why != "" {
			return &failedStep{i, why}
		}
	}
	t.paths = dependsOn(t.steps, t.made)
	// From here on, the template can neither change a file nor reach an address.
	guard.Retire()
	return cmp.Or(t.line.send(map[string]any{"unrewritten": p.unrewritten()}), t.line.receive(&struct{}{}))
}

// newSupervisor refuses every dial, and keeps every change private. Its filter stops no call that a run's lets by.
func (t *Template) newSupervisor(home Home, socket string) *supervisor.Supervisor {
	own := []string{home.Scratch, home.Temp}
	s := &supervisor.Supervisor{
		Reads: home.Reads, Writable: own,
		View:    view.New(view.Options{Folder: home.Scratch + "/files", Real: own, Shared: home.Shared, IsShared: home.IsShared}),
		Refused: func(_ event.Act, target string) { t.touched.Store(&target) },
		Changed: func(path string) {
			if !home.IsShared(path) {
				t.files.changed.Store(path, true)
			}
		},
		Route: func(dial supervisor.Dial) supervisor.Route {
			if dial.Path != socket {
				t.touched.Store(new(cmp.Or(dial.Path, dial.Address.String())))
			}
			return supervisor.Route{Pass: dial.Path == socket}
		},
	}
	t.files.View, t.files.home = s.View, home
	if home.Reads {
		s.Instead = home.Instead
	}
	return s
}

func (t *Template) spawn(p *Plan, home Home, socket string, guard *supervisor.Supervisor, ended func()) error {
	filter, err := guard.Filter()
	if err != nil {
		return err
	}
	command := reaper.Command{
		Argv: slices.Concat(p.argv, p.arguments), Dir: p.dir, Scratch: home.Scratch,
		Sandbox: &sandbox.Rules{Filter: filter, Writable: home.Writable},
	}
	env := maps.Clone(p.env)
	env[Variable] = socket
	for name, value := range env {
		command.Env = append(command.Env, name+"="+home.Adapt(value))
	}
	var outputs [2]*os.File
	for i, ours := range []**os.File{&t.stdout, &t.stderr} {
		if *ours, outputs[i], err = os.Pipe(); err != nil {
			return err
		}
		defer func() { _ = outputs[i].Close() }()
	}
	if t.reaper, err = reaper.New(reaper.Options{Isolate: home.Isolate, Stdout: outputs[0], Stderr: outputs[1]}); err != nil {
		return err
	}
	t.ended = make(chan struct{})
	started := make(chan struct{})
	go func() {
		_, _ = t.reaper.Run(command, guard.Serve, func() { close(started) }) // whoever waits for it finds it gone
		ended()
		close(t.ended)
	}()
	select {
	case <-started:
	case <-t.ended:
	}
	return nil
}

// doStep says why the import cannot be part of a template, if it cannot.
func (t *Template) doStep(p *Plan, i int) (why string) {
	var s step
	order := map[string]any{"import": p.steps[i].Name, "settings": p.steps[i].settings}
	if cmp.Or(t.line.send(order), t.line.receive(&s)) != nil || s.Failed {
		return "works only once the agent has begun"
	}
	s.looked = p.steps[i].looked
	t.steps = append(t.steps, s)
	t.warnings = append(t.warnings, drain(t.stderr)...)
	for name, value := range p.steps[i].settings {
		if s.depends(name) {
			t.settings[name] = value
		}
	}
	var unfit string
	t.made, unfit = t.files.made(p.dir)
	if target := t.touched.Load(); target != nil {
		return "changes or reaches " + *target
	} else if unfit != "" {
		return "changes " + unfit
	} else if len(drain(t.stdout)) > 0 {
		return "prints"
	}
	if process(t.PID).count("task") > 1 {
		// A library that is ready for forks, such as OpenBLAS, ends its threads at the first one.
		_ = cmp.Or(t.line.send(map[string]any{"fork": true}), t.line.receive(&struct{}{})) // if it has died, that shows next
	}
	return cmp.Or(p.captures(i, s), t.leftovers())
}

// drain returns what a pipe holds now.
func drain(pipe *os.File) (data []byte) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool { // there is nothing in a closed one
			buffer := make([]byte, 1<<16)
			n, _ := syscall.Read(int(fd), buffer)
			data = buffer[:max(n, 0)]
			return true
		})
	}
	return data
}

// Close kills the template and all its forks.
func (t *Template) Close() {
	if t.reaper != nil {
		t.reaper.Signal(syscall.SIGKILL)
		<-t.ended
		t.reaper.Close()
	}
	if t.line.UnixConn != nil {
		_ = t.line.Close()
	}
	_, _ = t.stdout.Close(), t.stderr.Close()
}

// startUpVariables begin the names of those that are read before any import.
var startUpVariables = []string{"PYTHON", "LANG", "LC_", "LD_", "TZ", "HOME"}

// fits says why a fork would differ from a process, if it would.
func (t *Template) fits(l launch, s *Start) error {
	if err := l.inheritsLike(t.launch); err != nil {
		return err
	}
	for _, name := range t.differences(l) {
		isRead := slices.ContainsFunc(startUpVariables, func(start string) bool { return strings.HasPrefix(name, start) }) ||
			slices.ContainsFunc(t.steps, func(s step) bool { return s.depends(name) })
		if isRead && !s.Equivalent(name, l.env[name], t.env[name]) {
			return fmt.Errorf("%s is read before the agent begins, and differs between starts", name)
		}
	}
	if s.Owns == nil {
		return nil
	}
	if i := slices.IndexFunc(t.paths, s.Owns); i >= 0 {
		return fmt.Errorf("an import reads %s, which the run has changed", t.paths[i])
	}
	return nil
}

// differences names the variables that a process does not have as the template does.
func (t *Template) differences(l launch) (names []string) {
	for name, value := range l.env {
		if ours, set := t.env[name]; !set || ours != value {
			names = append(names, name)
		}
	}
	for name := range t.env {
		if _, set := l.env[name]; !set {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
