package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/command"
	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

const defaultTape = "agent.tape"

func recordCommand() *cobra.Command {
	var t targetFlags
	var path string
	cmd := &cobra.Command{
		Use:   "record [-o TAPE] [--via VAR]... -- CMD...",
		Short: "Record one real run onto a tape",
		Long: `Run the agent once, for real, and record its calls. Secrets are left off the tape.

The well-known model variables are redirected by themselves, and so is anything
that goes through Node's fetch or honours HTTPS_PROXY. --via adds a variable that
holds a service's URL. Where there is no mishap.yaml, a short one is written.`,
		Example: `  mishap record --via SHOP_URL -- node agent.mjs
  mishap record -o cancel.tape -- python agent.py "cancel order A100"`,
		Args: takes("the agent's command after --", 0, 0),
		RunE: func(cmd *cobra.Command, agent []string) error {
			if err := t.load(cmd, agent); err != nil {
				return err
			}
			if agent = either(agent, t.file.Command); len(agent) == 0 {
				return usageError(cmd, "record needs the agent's command after --")
			}
			return record(cmd, &t, cmp.Or(path, t.file.Tape, defaultTape), agent)
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `TAPE` to write (default: that of mishap.yaml, or "+defaultTape+")")
	cmd.Flags().StringArrayVar(&t.via, "via", nil, "a variable `VAR` that holds a service's URL")
	return cmd
}

func record(cmd *cobra.Command, t *targetFlags, path string, agent []string) error {
	log, agentOut := cmd.ErrOrStderr(), cmd.OutOrStdout()
	if wantsJSON(cmd) {
		agentOut = log
	}
	fmt.Fprintln(log, "mishap: recording. The agent makes real calls, and its writes really happen.")
	recorded, err := command.Record(cmd.Context(), path, t.file.Rules, t.options(agent), agentOut, log)
	if _, misused := errors.AsType[*command.UsageError](err); misused {
		return err
	} else if err != nil {
		return trouble(err)
	}
	calls := countCalls(recorded)
	fmt.Fprintf(log, "mishap: recorded %s onto %s\n", calls, path)

	next, shown := self("run"), t.shown(agent)
	if !slices.Equal(shown, agent) {
		fmt.Fprintln(log, "mishap: the command holds a secret. A placeholder stands for it wherever mishap writes the command down.")
	}
	if !t.file.Found {
		if err := config.Create(config.Name, path, shown, t.via, recorded); err != nil {
			return trouble(err)
		}
		fmt.Fprintf(log, "mishap: wrote %s, with a guess at each tool\n", config.Name)
	} else if filepath.Clean(path) != filepath.Clean(t.file.Tape) || !slices.Equal(shown, t.shown(t.file.Command)) {
		next = self(withCommand([]string{"run", "--tape", path}, shown)...)
	}
	fmt.Fprintf(log, "Next, offline: %s\n", next)
	if wantsJSON(cmd) {
		return writeJSON(cmd.OutOrStdout(), tapeSummary{Tape: path, callCounts: calls, Lacks: []string{}})
	}
	return nil
}

// A tapeSummary is what record and import print with --json.
type tapeSummary struct {
	Tape string `json:"tape"`
	callCounts
	Lacks []string `json:"lacks"`
}

type callCounts struct {
	Model int `json:"model_calls"`
	Tool  int `json:"tool_calls"`
}

func (c callCounts) String() string {
	return fmt.Sprintf("%d model and %d tool calls", c.Model, c.Tool)
}

func countCalls(t *tape.Tape) (counts callCounts) {
	for _, e := range t.Events {
		switch {
		case e.Request == nil:
		case e.Request.Peer == event.Model:
			counts.Model++
		case e.Request.Peer == event.Tool:
			counts.Tool++
		}
	}
	return counts
}
