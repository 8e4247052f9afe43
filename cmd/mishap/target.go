package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/project"
	"github.com/mishap-dev/mishap/harness/runner"
)

const targetHelp = `
TARGET is --reference [--defect NAME], or --tape TAPE -- CMD..., or what
mishap.yaml in the current folder says. Flags override the file's keys.`

// targetFlags say what is tested and how. Once loaded, they hold mishap.yaml too.
type targetFlags struct {
	reference  bool
	runtime    reference.Options
	tapes      []string
	via, live  []string
	wall       durationFlag
	warp       float64
	realTime   bool
	coldStarts bool
	network    bool
	parallel   int
	submit     string
	workers    int
	scenarios  string

	file    *config.File
	project *project.Project
}

func (t *targetFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&t.reference, "reference", false, "test the reference runtime")
	flags.StringVar(&t.runtime.Defect, "defect", "", "give the reference runtime the defect `NAME`")
	flags.Var((*storeFlag)(&t.runtime.Store), "store",
		"run the reference runtime as real processes on `STORE`: sqlite, a postgres:// URL, or postgres for a container")
	flags.StringArrayVar(&t.via, "via", nil, "a variable `VAR` that holds a service's URL")
	flags.StringArrayVar(&t.live, "live", nil, "really call the service whose URL is in `VAR`")
	flags.StringVar(&t.submit, "submit", "", "the `LINE` for the shell that gives a worker its task")
	flags.IntVar(&t.workers, "workers", 0, "run `N` of a worker at once (default 1)")
	flags.Var(&t.wall, "wall", "how long each start of the agent may take, on its clock (default: 2m, and skipped time goes on to 2h)")
	flags.Float64Var(&t.warp, "warp", 0, "run the agent's clock `N` times faster, through libfaketime")
	flags.BoolVar(&t.realTime, "real-time", false, "do not skip a Node or Python agent's waiting")
	flags.BoolVar(&t.coldStarts, "cold-starts", false, "have each start of a Python agent import its packages itself")
	flags.BoolVar(&t.network, "network", false, "do not cut the agent off from the network")
	_ = cmd.RegisterFlagCompletionFunc("defect", completeFrom("defects")) // the flag exists
}

// registerSearch adds the flags of the verbs that make many runs.
func (t *targetFlags) registerSearch(cmd *cobra.Command) {
	t.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&t.tapes, "tape", nil, "the recording `TAPE` to make stand-ins from")
	flags.IntVar(&t.parallel, "parallel", 0, "let `N` runs overlap (default: what the machine can take)")
	flags.StringVar(&t.scenarios, "scenarios", "",
		"the folder `DIR` of your own scenarios (default "+config.DefaultScenarios+")")
}

// load reads mishap.yaml and lets the flags override it.
func (t *targetFlags) load(cmd *cobra.Command, agent []string) (err error) {
	switch {
	case t.reference && (len(agent) > 0 || len(t.tapes) > 0):
		return usageError(cmd, "--reference is a target by itself; give it without --tape or a command")
	case !t.reference && t.runtime != reference.Options{}:
		return usageError(cmd, "--defect and --store go with --reference")
	case t.parallel < 0 || t.warp < 0:
		return usageError(cmd, "--parallel and --warp take a number above zero")
	case t.workers < 0 || t.workers > config.MaxWorkers:
		return usageError(cmd, "--workers takes a number from 1 to %d", config.MaxWorkers)
	case t.reference && (t.submit != "" || t.workers > 0):
		return usageError(cmd, "--submit and --workers are for your own worker, not for --reference")
	case t.reference:
		t.file = &config.File{Scenarios: config.DefaultScenarios} // mishap.yaml is about another agent
	default:
		if t.file, err = config.Load(config.Name); err != nil {
			return err
		}
	}
	f := t.file
	f.Wall = cmp.Or(time.Duration(t.wall), f.Wall)
	f.Warp = cmp.Or(t.warp, f.Warp)
	f.Parallel = cmp.Or(t.parallel, f.Parallel)
	f.Workers = cmp.Or(t.workers, f.Workers)
	f.Scenarios = cmp.Or(t.scenarios, f.Scenarios)
	if cmd.Flags().Changed("real-time") {
		f.RealTime = t.realTime
	}
	if cmd.Flags().Changed("cold-starts") {
		f.ColdStarts = t.coldStarts
	}
	if cmd.Flags().Changed("network") {
		f.Network = t.network
	}
	t.project, err = project.New(f, project.Choices{
		Command: agent, Submit: t.submit, Tapes: t.tapes, Via: t.via, Live: t.live,
	})
	return err
}

// cases builds what the flags and the file describe.
func (t *targetFlags) cases(ctx context.Context) (runner.CaseSet, error) {
	if t.reference {
		return t.onStore(ctx, reference.Target)
	}
	return t.project.Cases(ctx)
}

// describesAnotherAgent reports whether the current folder's scenarios and drills are not for the reference runtime.
func describesAnotherAgent() bool {
	_, err := os.Stat(config.Name)
	return err == nil
}
