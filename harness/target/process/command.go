// Package process runs somebody's unmodified agent as a process: once against
// real services, to record it, and then offline, as a case of the harness.
package process

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/caller"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/dotenv"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// Options say how to run an agent. In commands and in the values of Env,
// {run_dir} stands for MISHAP_RUN_DIR: a fresh folder that lasts for one run.
type Options struct {
	Argv   []string
	Resume []string // for every start but the first; by default Argv
	// Setup runs before each run, and Check after it, to say whether the agent
	// claimed success. Both keep the user's own environment and network.
	Setup, Check []string
	// Verify runs last, like those, and says whether the run's files and databases are in a good state.
	Verify []string
	// Drive is a line for the shell that gives a service or a worker its work, while it is recorded.
	Drive string
	// Submit is that line for a worker's offline runs, in which so many Workers run at once.
	Submit  string
	Workers int
	Dir     string
	Env     map[string]string
	// OfflineEnv holds made-up values, for an agent that would not accept a placeholder.
	OfflineEnv map[string]string
	// Via names more variables that hold a service's URL. Live names those
	// whose service is really called in offline runs.
	Via, Live []string
	// Fresh names those of Live whose service is new in each run.
	Fresh []string
	// Databases names the variables whose PostgreSQL database each offline run gets a copy of.
	Databases []string
	// Secrets names more variables that offline runs get only a placeholder for.
	Secrets []string
	// Warp runs the agent's clock so many times faster, through libfaketime.
	Warp float64
	// RealTime makes a Node or Python agent really wait.
	RealTime bool
	// ColdStarts makes each start of a Python agent import its packages itself.
	ColdStarts bool
	// Network leaves offline runs their access to the network.
	Network bool
	// Writable lists the files and folders that offline runs really change.
	Writable []string
	// OutputFolder is the name of mishap's own folders, which are no part of the agent's.
	OutputFolder string
	// Patient waits for a baseline until the wall, however long it does nothing.
	Patient   bool
	NoRestart bool
	Offers    []string
	// Surround, if set, starts what each run needs around it, such as containers.
	Surround func(context.Context) (stop func(), err error)
	// RestartContainers kills those that Surround has started, and returns once they listen again.
	RestartContainers func(context.Context) error
	// Events are the tape's, where the header has no recording. For a tape that
	// names no variable, they show which model variables to set.
	Events []event.Event
}

// A UsageError means that the options cannot work.
type UsageError struct {
	Message string
	// LiveModel means that a variable is wrong under live, whether or not it is set.
	LiveModel bool
}

func (e *UsageError) Error() string { return e.Message }

func usage(format string, args ...any) error {
	return &UsageError{Message: fmt.Sprintf(format, args...)}
}

// An agent is what all runs of one command share.
type agent struct {
	Options
	recording bool
	isolated  bool // in a network namespace
	support   sandbox.Support
	hangLimit time.Duration // how long a baseline may make no progress; zero for no limit
	places    places
	addresses addresses
	files     *privateFiles // nil while recording
	// own is the user's environment with Env applied; safe is the same without its secrets.
	own, safe environment
	dotenv    dotenv.Files
	services  []service
	restarts  *containerRestarts
	warmer    *warmer // nil where every start is cold
	databases []namedDatabase
	brokers   brokerPlan
	private   *privateBroker // set only in one run's copy of the agent
	realWaits *realWaits
	faketime  string // the library, if the clock is warped
}

// Case returns the case that runs the command offline, against what upstream makes for each run.
func Case(
	name string, header tape.Header, upstream func(*runner.Run) (proxy.Upstream, error), o Options,
) (runner.Case, error) {
	a, c, err := offline(name, header, o)
	if err != nil {
		return c, err
	}
	if a.warmer = a.newWarmer(); a.warmer != nil {
		c.Warmer = a.warmer
	}
	script, submitted := caller.FromRecording(o.recorded(&header)), submissionOf(o.recorded(&header))
	if len(script) > 0 {
		c.Offers = append(slices.Clip(c.Offers), fault.Service)
	}
	if means := header.Rules.CancelOn; means != "" {
		if submitted != nil || (means == event.ByDisconnect) != (len(script) > 0) {
			return c, fmt.Errorf("cancel_on: %s does not fit the agent of %s: "+
				"a command is cancelled by sigint or sigterm, a service by disconnect, and a worker by neither", means, name)
		}
		c.Offers = append(slices.Clip(c.Offers), event.Cancel)
	}
	c.Open = func(run *runner.Run) (_ runner.Target, err error) {
		if run.Proxy.Upstream, err = upstream(run); err != nil {
			return nil, err
		}
		r, err := a.open(run)
		if err != nil {
			return nil, err
		}
		if submitted != nil {
			t := newWorkerTarget(run, r, submitted)
			t.server.alone, t.wall = true, run.Wall()
			return t, nil
		}
		if len(script) == 0 {
			return r.target(run), nil
		}
		t := newServiceTarget(run, r, script)
		t.server.alone, t.wall = true, run.Wall()
		return t, nil
	}
	return c, err
}

// A commandTarget is the agent of one run, started for each delivery.
type commandTarget struct {
	runner.OneShot
	shared *run
}

func (r *run) target(of *runner.Run) commandTarget {
	return commandTarget{runner.OneShot{Run: of, Launch: r.launch}, r}
}

func (c commandTarget) Finish(string) error { return c.shared.check(c.Run.Context) }
func (c commandTarget) Stop()               { c.shared.close() }

// offline returns the agent, and all of its case but Open.
func offline(name string, header tape.Header, o Options) (a *agent, c runner.Case, err error) {
	if a, err = newAgent(o); err != nil {
		return nil, c, err
	}
	if err := a.planWorker(submissionOf(o.recorded(&header))); err != nil {
		return nil, c, err
	}
	o = a.Options
	if a.services, err = offlineServices(a.withDotenv(), &header, o); err != nil {
		return nil, c, err
	}
	if a.faketime, err = findFaketime(o); err != nil {
		return nil, c, err
	}
	recorded := o.recorded(&header)
	if err := refuseLiveModel(a.services, &header, recorded); err != nil {
		return nil, c, err
	}
	a.addresses = a.knownAddresses(recorded)
	a.files = a.planFiles(recorded)
	a.files.stores = touch.Stores(recorded, header.Rules)
	a.files.read = append(touch.FilesOf(touch.Tables(recorded, header.Rules)), touch.Transcripts(recorded)...)
	if err := a.checkEnforced(recorded); err != nil {
		return nil, c, err
	}
	// Only a supervisor can redirect a connection out of a namespace.
	a.isolated = !o.Network && reaper.CanIsolate() && (a.support.Supervises || len(a.addresses.live)+len(a.brokers.replaced) == 0)
	if !o.Patient && !a.usesRealServices() {
		a.hangLimit = hangLimitFor(recorded)
	}
	if a.databases, err = a.offlineDatabases(); err != nil {
		return nil, c, err
	}
	if a.safe, err = a.withoutSecrets(&header); err != nil {
		return nil, c, err
	}
	redactor, err := a.offlineRedactor(header.Rules, &header)
	if err != nil {
		return nil, c, err
	}
	header.Rules.Secrets = asGiven(redactor.Rules().Secrets, a.safe)
	restarts := runner.UsualRestarts
	if o.NoRestart {
		restarts = 0
	}
	return a, runner.Case{
		Name: name, Header: header, Redactor: redactor, Tasks: []runner.Task{{ID: runner.MainTask}},
		Offers: o.Offers, Restarts: restarts, Budget: runner.Budget{Parallel: a.parallel()},
		Close: a.close, BlindToFiles: !a.support.Supervises, Notes: a.realWaits.notes,
	}, nil
}

func (a *agent) close() {
	if a.warmer != nil {
		a.warmer.close()
	}
	removeTree(a.files.toolchain.Folder)
	a.closeDatabases()
}

// Internal runs `mishap mcp`, which agents start. Args leaves out the program's
// name. Call it first in main, and in TestMain.
func Internal(args []string) (handled bool, code int) {
	if len(args) > 0 && args[0] == "mcp" {
		return true, wrapServer(args[1:])
	}
	return false, 0
}

func newAgent(o Options) (*agent, error) {
	if len(o.Argv) == 0 {
		return nil, usage("there is no command to run: give one after --")
	}
	a := &agent{Options: o, own: parseEnvironment(os.Environ()), restarts: new(containerRestarts)}
	a.realWaits = new(realWaits)
	maps.Copy(a.own, o.Env)
	if o.Dir != "" {
		if info, err := os.Stat(o.Dir); err != nil || !info.IsDir() {
			return nil, usage("the agent's folder %s does not exist", o.Dir)
		}
		a.own["PWD"], _ = filepath.Abs(o.Dir) // Stat has just resolved it
	}
	a.dotenv = dotenv.Read(o.Dir, o.commands()...)
	for _, name := range slices.Concat(o.Via, o.Live) {
		if value := a.dotenv.Loaded[name]; a.own[name] == "" && value != "" {
			a.own[name] = value
		}
	}
	a.places = ownPlaces(o.Dir, a.own)
	a.support = systemSupport()
	_, ownPath := o.Env["PATH"]
	for _, argv := range [][]string{o.Setup, o.Argv, o.Resume, o.Check, o.Verify} {
		if len(argv) == 0 || ownPath || strings.Contains(argv[0], runDirMark) {
			continue
		}
		if _, err := a.locate(argv[0]); err != nil {
			return nil, usage("cannot start %s: %v; correct the command", argv[0], errors.Unwrap(err))
		}
		if slices.Equal(argv, o.Setup) {
			break // it may make the others
		}
	}
	return a, nil
}

// locate finds the file of a program.
func (o Options) locate(program string) (string, error) {
	if o.Dir != "" && strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = o.Dir + "/" + program
	}
	path, err := exec.LookPath(program)
	if errors.Is(err, exec.ErrDot) {
		err = nil // the user's own PATH says so
	}
	return path, err
}
