package process

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mishap-dev/mishap/fixtures/databases"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/filewrite"
	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/postgres"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	runDirMark = "{run_dir}"
	// helperLimit bounds a set-up, check or verify command.
	helperLimit = 5 * time.Minute
)

//go:embed preload/*.cjs preload/*.py preload/mishap_shim/*.py preload/mishap_warm/*.py
var preload embed.FS

// A run is what the starts of one run share.
type run struct {
	*agent
	proxy   *proxy.Proxy
	claimed func(task string) bool
	// scratch holds the run's folder, the preload, the certificate and a folder for each start.
	scratch string
	// root is the scratch folder of the run that this one is part of, or else its own.
	root string
	// view holds the files of an offline run. It is nil where there is no supervisor.
	view *view.View
	// fileWrites is nil unless changes to files are calls.
	fileWrites *filewrite.Files
	// folder is the run's copy of the agent's folder, if it has one in place of a view.
	folder string
	// watched puts what the agent does besides its calls on the tape.
	watched bool
	// warm lets its starts be forked from the templates.
	warm    bool
	names   gateway.Names
	store   *gateway.Store
	relayed []*postgres.Database
	copies  map[*databases.Source]string // their names, in the run that made them
	doubted sync.Map                     // reasons
	// changed means that the set-up or an earlier start has put something in the view.
	changed atomic.Bool
	// stdin, stdout and stderr are the user's, while recording.
	stdin          *os.File
	stdout, stderr io.Writer

	releaseCore      func() // taken for the set-up and the first start
	stopSurroundings func()
	leaveTurn        func() // on a shared broker

	// In a drill, a run is that of one task, or of one start of a service.
	task string
	// port is the one in PORT, and callers carries the requests. Both are set only if the agent is a service.
	port    int
	callers *callers

	// sharesClock means that others go by the clock too, so it cannot be paused while a start waits for a core.
	sharesClock bool

	alive atomic.Int32 // starts
	mu    sync.Mutex
	ports []int // of the last start: the next asks for the same, since an agent may have stored a URL
}

func (a *agent) open(of *runner.Run) (_ *run, err error) {
	ctx := of.Context
	r := &run{agent: a, proxy: of.Proxy, claimed: of.ClaimedSuccess, watched: of.Baseline, store: gateway.NewStore()}
	r.warm = of.Warm
	if a.Surround != nil {
		if r.stopSurroundings, err = a.Surround(ctx); err != nil {
			return nil, err
		}
	}
	if r.stopSurroundings != nil {
		of.Proxy.RestartContainers = func() error { return a.restarts.do(ctx, a.RestartContainers) }
	}
	r.leaveTurn = a.brokers.awaitTurn(of.Proxy.Clock)
	r.releaseCore = acquireCore(ctx, of.Proxy.Clock) // a run that only waits for its turn has nothing on the disk
	err = r.makeScratch()
	if err == nil && !r.recording {
		err = r.openFiles()
	}
	if err == nil {
		r.watchWrites()
		err = r.openBroker(ctx)
	}
	if err == nil {
		err = r.openDatabases(ctx)
	}
	if err == nil {
		err = r.setUp(ctx)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// scratchRoot leaves room in a path for a socket's name, which is limited to about 100 bytes.
func scratchRoot() string {
	if root := realPath(os.TempDir()); len(root) <= 48 && !strings.Contains(root, ":") {
		return root
	}
	return realPath("/tmp")
}

func (r *run) path(names ...string) string { return filepath.Join(r.scratch, filepath.Join(names...)) }

// expand fills in the marks, and turns a path in the agent's folder into one in the run's copy.
func (r *run) expand(text string) string {
	if original := r.places.path("."); r.folder != "" && view.Within(text, original) {
		text = r.folder + text[len(original):]
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, runIDMark, r.id()), runDirMark, r.path("run"))
}

func (r *run) makeScratch() error {
	trusted, err := gateway.Root()
	if err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp(cmp.Or(r.root, scratchRoot()), "mishap-"); err != nil {
		return err
	}
	r.root = cmp.Or(r.root, r.scratch)
	if r.recording || r.Network || len(r.Live) > 0 {
		trusted = append(trusted, usualRoots()...)
	}
	files, _ := fs.Sub(preload, "preload") // the name is valid
	if err := os.CopyFS(r.path("preload"), files); err != nil {
		return err
	}
	if err := os.WriteFile(r.path("ca.pem"), trusted, 0o600); err != nil {
		return err
	}
	return errors.Join(os.Mkdir(r.path("run"), 0o700), os.Mkdir(r.path("tmp"), 0o700))
}

func (r *run) close() {
	r.releaseCore()
	if r.watched && r.files != nil {
		r.files.need.tried.Store(true)
	}
	if r.leaveTurn != nil { // a run that is part of another shares its broker
		r.private.close()
		defer r.leaveTurn()
	}
	removeTree(r.scratch)
	r.removeCopies()
	if r.stopSurroundings != nil {
		r.restarts.await()
		r.stopSurroundings()
	}
}

// command is a command of this run, with its marks filled in.
func (r *run) command(argv []string, env environment) reaper.Command {
	command := reaper.Command{Dir: cmp.Or(r.folder, r.Dir), Scratch: r.scratch}
	for _, arg := range argv {
		command.Argv = append(command.Argv, r.expand(arg))
	}
	env = maps.Clone(env)
	if !r.recording && r.Env["TMPDIR"] == "" {
		env["TMPDIR"] = r.path("tmp") // state that is kept there must not leak between runs
	}
	for name := range r.Env {
		env[name] = r.expand(env[name])
	}
	if r.folder != "" {
		env["PWD"] = r.folder
	}
	env["MISHAP_RUN_DIR"], env[runIDVariable] = r.path("run"), r.id()
	command.Env = env.entries()
	return command
}

func (r *run) setUp(ctx context.Context) error {
	if len(r.Setup) == 0 {
		return nil
	}
	code, output, err := r.runHelper(ctx, r.Setup, nil)
	if err == nil && code != 0 {
		err = fmt.Errorf("the set-up command exited with %d: %s", code, output)
	}
	return err
}

// check asks the user's commands what the agent has claimed, and then whether the state is good.
func (r *run) check(ctx context.Context) error {
	if len(r.Check) == 0 {
		return r.verify(ctx)
	}
	code, output, err := r.runHelper(ctx, r.Check, nil)
	if err != nil {
		return err
	}
	r.proxy.Log.Append(event.Event{Kind: event.KindCheck, Task: cmp.Or(r.task, runner.MainTask),
		Check: &event.Check{Success: code == 0, Output: output}})
	return r.verify(ctx)
}

func (r *run) runHelper(ctx context.Context, argv []string, more environment) (code int, output string, err error) {
	tooLong := fmt.Errorf("%s was still running after %v", argv[0], helperLimit)
	ctx, cancel := context.WithTimeoutCause(ctx, helperLimit, tooLong)
	defer cancel()
	p, err := newChild(reaper.Options{}, nil, nil)
	if err != nil {
		return 0, "", err
	}
	env := r.withCopies()
	maps.Copy(env, more)
	result, err := p.run(r.command(argv, env), r.helperSupervisor(), func(context.Context) {
		context.AfterFunc(ctx, func() { p.Signal(syscall.SIGKILL) })
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result.Code, strings.TrimSpace(p.stdout.last(keptOutput) + p.stderr.last(keptOutput)), err
}
