package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

const defaultOut = output.DefaultFolder

// outputFlags say where a result goes.
type outputFlags struct {
	out   string
	shard shardFlag
}

func (o *outputFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.out, "out", "", "the folder `DIR` for tapes and reports (default "+defaultOut+")")
}

func (o *outputFlags) registerShard(cmd *cobra.Command) {
	o.register(cmd)
	cmd.Flags().Var(&o.shard, "shard", "do only this part of the work; merge the parts with mishap report")
}

func (o *outputFlags) folder() string {
	if o.out == "" && o.shard.Of > 0 {
		return filepath.Join(defaultOut, fmt.Sprintf("shard-%d", o.shard.Index))
	}
	return cmp.Or(o.out, defaultOut)
}

// A builder makes the cases of a verb's target.
type builder func(context.Context) (runner.CaseSet, error)

// A verb's work is what it has a suite do.
type work func(context.Context, *search.Suite) (*reports.Result, error)

// perform builds a target, does the work on it, saves the result and shows it. It spares the input files.
func (o *outputFlags) perform(cmd *cobra.Command, t *targetFlags, build builder, inputs []string, do work) error {
	target, err := build(cmd.Context())
	if err != nil {
		return err
	}
	for _, r := range t.project.Recordings() {
		inputs = append(inputs, r.Tape)
	}
	defer target.Close()
	folder, err := output.Open(o.folder(), inputs...)
	if err != nil {
		return trouble(err)
	}
	defer folder.Close()
	progress := reports.NewTerminal(cmd.ErrOrStderr())
	result, err := do(cmd.Context(), &search.Suite{
		CaseSet: target, Out: folder, Wall: t.file.Wall, Parallel: t.file.Parallel, Shard: reports.Shard(o.shard),
		Accept: t.file.Accept, Watcher: progress, Repro: t.repro(cmd),
	})
	progress.Clear()
	if _, isInput := errors.AsType[*yamlfile.Error](err); isInput {
		return errors.Join(err, folder.Restore())
	} else if err != nil {
		return trouble(err)
	}
	if err := folder.Save(result); err != nil {
		return trouble(err)
	}
	return present(cmd, result)
}

// present shows a result, and returns its exit code as an error.
func present(cmd *cobra.Command, result *reports.Result) (err error) {
	if wantsJSON(cmd) {
		err = reports.WriteJSON(cmd.OutOrStdout(), result)
	} else {
		reports.NewTerminal(cmd.OutOrStdout()).Result(result)
	}
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		err = errors.Join(err, reports.WriteAnnotations(cmd.ErrOrStderr(), result))
	}
	if code := result.ExitCode(); err == nil && code != exitHeld {
		return &exitError{code: code}
	}
	return trouble(err)
}
