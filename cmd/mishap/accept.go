package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/reports"
)

func acceptCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "accept [DIR...]",
		Short: "Accept today's findings, so that only new ones fail the gate",
		Long: "Write the findings of the last result, or of those in the folders, under `accept` in " + config.Name + `.
Doubts are left alone: a run that could not be judged may hide any bug.`,
		Example: "  mishap run; mishap accept\n  mishap accept --reason 'see ticket 412' mishap-out/shard-*",
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if strings.TrimSpace(reason) == "" {
				return usageError(cmd, "--reason says why the findings are accepted, and cannot be empty")
			}
			if len(dirs) == 0 {
				dirs = []string{defaultOut}
			}
			return acceptFindings(cmd, dirs, reason)
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "known since "+time.Now().Format(time.DateOnly), "the `TEXT` that says why")
	return cmd
}

func acceptFindings(cmd *cobra.Command, dirs []string, reason string) error {
	file, err := config.Load(config.Name)
	if err != nil {
		return err
	}
	if _, err := os.Stat(config.Name); err != nil {
		return fmt.Errorf("%w; go to the folder in which `mishap record` wrote it", err)
	}
	result, err := merged(dirs)
	if err != nil {
		return err
	}
	entries := result.Entries(file.Accept, reason)
	if len(entries) > 0 {
		if err := config.AddAccepts(config.Name, entries); err != nil {
			return trouble(err)
		}
	}
	if len(result.Doubts) > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "mishap: the result also has doubts. Settle each, or accept it by hand")
	}
	if result.Interrupted || len(result.Missing) > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "mishap: the result covers only part of its job, so the rest may find more")
	}
	if wantsJSON(cmd) {
		return writeJSON(cmd.OutOrStdout(), append([]reports.Accept{}, entries...))
	}
	if len(entries) == 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "The result has no finding that %s does not accept.\n", config.Name)
		return nil
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Added to `accept` in %s:\n", config.Name)
	for _, e := range entries {
		fmt.Fprintln(cmd.OutOrStdout(), " ", reports.Printable(strings.TrimSpace(
			fmt.Sprintf("%s%s  %s  %s", e.Code, e.Invariant, e.Subject, e.Cause))))
	}
	fmt.Fprintln(cmd.OutOrStdout(), "When one is fixed, `mishap run` calls its entry stale. Remove it then.")
	return nil
}
