package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

const defaultTape = "agent.tape"

func recordCommand() *cobra.Command {
	var t targetFlags
	var path, drive string
	var tapeOnly bool
	cmd := &cobra.Command{
		Use:   "record [-o TAPE] [--via VAR]... [--drive LINE] -- CMD...",
		Short: "Record one real run onto a tape",
		Long: `Run the agent once, for real, and record its calls. Secrets are left off the tape.

The well-known model variables are redirected by themselves, and so is anything
that honours HTTPS_PROXY or, on Linux, speaks HTTP at all. --via adds a variable that
holds a service's URL. Where there is no mishap.yaml, a short one is written;
one that lists the tape is kept in step. Ctrl-C keeps the calls so far.

If the agent is an HTTP service, the requests to it and its answers are recorded
too. --drive gives a line for the shell that sends them to $AGENT_URL, once the
service listens. On Linux you can also send them by hand, and then press Ctrl-C.

If it is a queue worker, the --drive line gives it one task, and is kept as submit.`,
		Example: `  mishap record --via SHOP_URL -- node agent.mjs
  mishap record -o cancel.tape -- python agent.py "cancel order A100"
  mishap record --drive 'curl $AGENT_URL/chat --json @chat.json' -- npm start
  mishap record --drive 'node submit.mjs A100' -- node worker.mjs`,
		Args: takes("the agent's command after --", 0, 0),
		RunE: func(cmd *cobra.Command, agent []string) error {
			if err := t.load(cmd, agent); err != nil {
				return err
			}
			path = cmp.Or(path, t.file.Tape, defaultTape)
			if len(agent) == 0 {
				agent, drive = t.file.CommandFor(path), cmp.Or(drive, t.file.SubmitFor(path))
			}
			if len(agent) == 0 {
				return usageError(cmd, "record needs the agent's command after --")
			}
			return record(cmd, &t, path, drive, agent, tapeOnly)
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "",
		"the `TAPE` to write (default: that of mishap.yaml, or "+defaultTape+")")
	cmd.Flags().StringArrayVar(&t.via, "via", nil, "a variable `VAR` that holds a service's URL")
	cmd.Flags().StringVar(&drive, "drive", "", "a `LINE` for the shell that gives a service or a worker its work")
	cmd.Flags().BoolVar(&tapeOnly, "tape-only", false, "neither write nor update "+config.Name)
	return cmd
}

func record(cmd *cobra.Command, t *targetFlags, path, drive string, agent []string, tapeOnly bool) error {
	log, agentOut := cmd.ErrOrStderr(), cmd.OutOrStdout()
	if wantsJSON(cmd) {
		agentOut = log
	}
	// A name that the user did not choose just now is no reason to refuse: the tape goes beside that file.
	foreign := tape.CheckDestination(path)
	if foreign != nil && cmd.Flags().Changed("output") {
		return foreign
	}
	fmt.Fprintln(log, "mishap: recording. The agent makes real calls, and its writes really happen.")
	options := t.project.Options(agent)
	options.Drive = drive
	recorded, err := process.Record(cmd.Context(), path, t.file.Rules, options, agentOut, log)
	if _, misused := errors.AsType[*process.UsageError](err); misused {
		return err
	} else if err != nil {
		return trouble(err)
	}
	kept := recorded.Summary.Tape
	fmt.Fprintf(log, "mishap: recorded %s\n", callsOnto(recorded.Summary))
	if kept != path && foreign != nil {
		fmt.Fprintf(log, "  %s is not a tape, and stays as it is.\n", path)
	} else if kept != path {
		fmt.Fprintf(log, "  The earlier %s stays as it is.\n", path)
	}
	printRedaction(log, recorded.Summary)
	survey := standins.Touches(recorded.Events, t.file.Rules)
	printDatabases(log, survey, t.file)
	printTouches(log, survey)
	printWrittenTwice(log, recorded.Tape)
	if recorded.Interrupted {
		return trouble(fmt.Errorf("interrupted before the agent had ended; the calls so far are in %s", kept))
	}
	next, err := keepInStep(log, t, recorded, agent, tapeOnly)
	if err != nil {
		return trouble(err)
	}
	fmt.Fprintf(log, "Next, offline: %s\n", next)
	if wantsJSON(cmd) {
		doubts := append([]event.Doubt{}, survey.Doubts()...)
		return writeJSON(cmd.OutOrStdout(), tapeSummary{recorded.Summary, []string{}, doubts})
	}
	return nil
}

// printWrittenTwice warns of a duplicate that really happened, and for which every gate will be red.
func printWrittenTwice(log io.Writer, recorded *tape.Tape) {
	judge := invariants.NewJudge(&recorded.Header)
	for i := range recorded.Events {
		judge.Observe(&recorded.Events[i])
	}
	for _, v := range judge.End().Violations {
		if v.Code == event.CodeWrittenTwice {
			fmt.Fprintf(log, "mishap: the recording breaks %s: %s\n  %s\n",
				v.Invariant, v.Message, strings.ReplaceAll(v.Fix, "\n", "\n  "))
		}
	}
}

// keepInStep writes or updates mishap.yaml, and returns the line that runs the new recording.
func keepInStep(
	log io.Writer, t *targetFlags, recorded *process.Recording, agent []string, tapeOnly bool,
) (next string, err error) {
	path, shown := recorded.Summary.Tape, recorded.Command
	if !slices.Equal(shown, agent) {
		fmt.Fprintln(log,
			"mishap: the command holds a secret. A placeholder stands for it wherever mishap writes the command down.")
	}
	made := config.Recording{Tape: path, Command: shown, Submit: recorded.Submit}
	switch {
	case !tapeOnly && !t.file.Found:
		if err = config.Create(config.Name, made, t.via, recorded.Tape); err == nil {
			fmt.Fprintf(log, "mishap: wrote %s, with a guess at each tool\n", config.Name)
		}
	case !tapeOnly && t.file.Lists(path):
		if slices.Equal(agent, t.file.CommandFor(path)) {
			made.Command = agent // the user wrote it there
		}
		var changed []string
		if changed, err = config.Update(config.Name, made, t.via, recorded.Tape); len(changed) > 0 {
			fmt.Fprintf(log, "mishap: updated %s in %s\n", strings.Join(changed, ", "), config.Name)
		}
	default:
		args := []string{"run", "--tape", path}
		if made.Submit != "" {
			args = append(args, "--submit", made.Submit)
		}
		return self(withCommand(args, shown)...), nil
	}
	return self("run"), err
}
