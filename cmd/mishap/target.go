package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/dotenv"
	"github.com/mishap-dev/mishap/tape/redact"
)

const targetHelp = `
TARGET is --reference [--defect NAME], or --tape TAPE -- CMD..., or what
mishap.yaml in the current folder says. Flags override the file's keys.`

// targetFlags say what is tested and how. Once loaded, they hold mishap.yaml too.
type targetFlags struct {
	reference bool
	runtime   reference.Options
	tapes     []string
	via, live []string
	wall      durationFlag
	warp      float64
	realTime  bool
	network   bool
	parallel  int
	scenarios string

	file    *config.File
	command []string // from the command line only
	// commands holds each case's own, for the lines that reproduce its findings.
	commands map[string][]string
	// played holds each case's stand-ins.
	played []*standins.Set
	// drilling makes cases for drills.
	drilling bool
	fixtures *fixtures
	redactor *redact.Redactor
}

func (t *targetFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&t.reference, "reference", false, "test the reference runtime")
	flags.StringVar(&t.runtime.Defect, "defect", "", "give the reference runtime the defect `NAME`")
	flags.Var((*storeFlag)(&t.runtime.Store), "store", "run the reference runtime as real processes on `STORE`: sqlite, a postgres:// URL, or postgres for a container")
	flags.StringArrayVar(&t.via, "via", nil, "a variable `VAR` that holds a service's URL")
	flags.StringArrayVar(&t.live, "live", nil, "really call the service whose URL is in `VAR`")
	flags.Var(&t.wall, "wall", "how long to wait for each start of the agent, on its clock (default 120s)")
	flags.Float64Var(&t.warp, "warp", 0, "run the agent's clock `N` times faster, through libfaketime")
	flags.BoolVar(&t.realTime, "real-time", false, "do not skip a Node agent's waiting")
	flags.BoolVar(&t.network, "network", false, "do not cut the agent off from the network")
	_ = cmd.RegisterFlagCompletionFunc("defect", completeFrom("defects")) // the flag exists
}

// registerSearch adds the flags of the verbs that make many runs.
func (t *targetFlags) registerSearch(cmd *cobra.Command) {
	t.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&t.tapes, "tape", nil, "the recording `TAPE` to make stand-ins from")
	flags.IntVar(&t.parallel, "parallel", 0, "let `N` runs overlap (default: what the machine can take)")
	flags.StringVar(&t.scenarios, "scenarios", "", "the folder `DIR` of your own scenarios (default "+config.DefaultScenarios+")")
}

// load reads mishap.yaml and lets the flags override it.
func (t *targetFlags) load(cmd *cobra.Command, agent []string) (err error) {
	t.command, t.commands = agent, map[string][]string{}
	switch {
	case t.reference && (len(agent) > 0 || len(t.tapes) > 0):
		return usageError(cmd, "--reference is a target by itself; give it without --tape or a command")
	case !t.reference && t.runtime != reference.Options{}:
		return usageError(cmd, "--defect and --store go with --reference")
	case t.parallel < 0 || t.warp < 0:
		return usageError(cmd, "--parallel and --warp take a number above zero")
	case t.reference:
		t.file = &config.File{Scenarios: config.DefaultScenarios} // mishap.yaml is about another agent
	default:
		if t.file, err = config.Load(config.Name); err != nil {
			return err
		}
	}
	f := t.file
	f.Wall, f.Warp, f.Parallel = cmp.Or(time.Duration(t.wall), f.Wall), cmp.Or(t.warp, f.Warp), cmp.Or(t.parallel, f.Parallel)
	f.Scenarios = cmp.Or(t.scenarios, f.Scenarios)
	if cmd.Flags().Changed("real-time") {
		f.RealTime = t.realTime
	}
	if cmd.Flags().Changed("network") {
		f.Network = t.network
	}
	f.Via, f.Live = either(t.via, f.Via), either(t.live, f.Live)
	environ := append(os.Environ(), dotenv.Read(".", either(agent, f.Command)...).All...)
	for name, value := range f.Env {
		environ = append(environ, name+"="+value)
	}
	t.redactor, err = redact.New(f.Rules, environ)
	return err
}

// shown is a command as it may be printed and saved: with placeholders, which do as well offline.
func (t *targetFlags) shown(argv []string) []string { return t.redactor.Fork().Command(argv) }

func either[S ~[]string](first, second S) S {
	if len(first) > 0 {
		return first
	}
	return second
}

// recordings lists the tapes to test with, each with its command.
func (t *targetFlags) recordings() (all []config.Recording) {
	listed := t.file.Recordings()
	if len(t.tapes) == 0 {
		all = listed
	}
	for _, path := range t.tapes {
		recording := config.Recording{Tape: path}
		if i := slices.IndexFunc(listed, func(r config.Recording) bool { return filepath.Clean(r.Tape) == filepath.Clean(path) }); i >= 0 {
			recording = listed[i]
		}
		all = append(all, recording)
	}
	for i := range all {
		all[i].Command = either(t.command, either(all[i].Command, t.file.Command))
	}
	return all
}

// target builds what the flags and the file describe.
func (t *targetFlags) target(cmd *cobra.Command) (runner.CaseSet, error) {
	if t.reference {
		return t.referenceTarget(cmd.Context())
	}
	var target runner.CaseSet
	for _, r := range t.recordings() {
		if len(r.Command) == 0 {
			return target, usageError(cmd, "there is no command to run on %s; give it after --, or as `command` in %s", r.Tape, config.Name)
		}
		recorded, err := t.readTape(r.Tape)
		if err != nil {
			return target, err
		}
		standIns, err := standins.FollowPlan(recorded)
		if err != nil {
			return target, fmt.Errorf("%s: %w", r.Tape, err)
		}
		if err := t.addCase(cmd.Context(), &target, caseName(r.Tape), r.Command, standIns); err != nil {
			return target, err
		}
		t.played = append(t.played, standIns)
	}
	if len(target.Cases) == 0 {
		return target, usageError(cmd, "there is no target. Record your agent with `mishap record -- CMD...`, give --tape TAPE -- CMD..., or try --reference%s",
			config.Nearly())
	}
	return target, nil
}

func caseName(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// readTape reads a recording, under today's rules if mishap.yaml has any.
func (t *targetFlags) readTape(path string) (*tape.Tape, error) {
	recorded, err := tape.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, t.missingTape(path)
	}
	if err != nil {
		return nil, err
	}
	if t.file.Found && !reflect.ValueOf(t.file.Rules).IsZero() {
		recorded.Header.Rules = t.file.Rules
	}
	recorded.Header.Wall = min(max(recorded.Header.Wall, 0), maxTapeWait)
	return recorded, nil
}

func (t *targetFlags) addCase(ctx context.Context, target *runner.CaseSet, name string, argv []string, standIns *standins.Set) (err error) {
	if _, err := exec.LookPath(argv[0]); err != nil && t.file.Env["PATH"] == "" && !strings.Contains(argv[0], "{run_dir}") {
		return fmt.Errorf("cannot start the agent: %w; correct the command", err)
	}
	for t.commands[name] != nil {
		name += "+"
	}
	if t.fixtures == nil {
		if t.fixtures, err = reserveFixtures(ctx, t.file); err != nil {
			return err
		}
	}
	var c runner.Case
	if t.drilling {
		c, err = t.drillCase(name, argv, standIns)
	} else {
		options := t.options(argv)
		options.Surround = t.fixtures.start
		options.Events = standIns.Events
		c, err = process.Case(name, standIns.Header, standIns.Upstream, options)
	}
	if _, unsafe := errors.AsType[*process.UnsafeError](err); unsafe {
		return trouble(err)
	} else if err != nil {
		return err
	}
	if c.Doubts = standIns.Doubts; !process.Watches() {
		c.Doubts = append(c.Doubts, standIns.Unwatched()...)
	}
	c.Tasks, t.commands[name] = standIns.Tasks, argv
	target.Name, target.Cases = cmp.Or(target.Name, reports.ShellLine(t.shown(argv)...)), append(target.Cases, c)
	target.Notes = append(target.Notes, standIns.Notes...)
	return nil
}

func (t *targetFlags) options(argv []string) process.Options {
	f := t.file
	var secrets []string
	for _, secret := range f.Secrets {
		secrets = append(secrets, secret.Variable)
	}
	return process.Options{
		Argv: argv, Resume: f.Resume, Setup: f.Setup, Check: f.Check, Env: f.Env, Via: f.Via, Live: f.Live, Secrets: secrets,
		Warp: f.Warp, RealTime: f.RealTime, Network: f.Network, NoRestart: f.Restart != nil && !*f.Restart, Offers: f.Allow,
		OfflineEnv: f.OfflineEnv, Writable: f.Writable, Patient: f.Wall != 0,
	}
}
