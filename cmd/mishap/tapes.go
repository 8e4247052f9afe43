package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/dotenv"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/importer"
	"github.com/mishap-dev/mishap/tape/match"
	"github.com/mishap-dev/mishap/tape/redact"
)

func importCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "import FILE -o TAPE",
		Short: "Turn a cassette, HAR file or trace into a tape",
		Long: "Turn another tool's recording into a tape, without its secrets. The format is told by content:\n" +
			strings.Join(importer.Formats(), ", ") + ".",
		Example: "  mishap import night.har -o night.tape",
		Args:    takes("one file", 1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if path == "" {
				return usageError(cmd, "import needs -o TAPE")
			}
			if output.SameFile(args[0], path) {
				return usageError(cmd, "-o names the file to import, which would be lost; choose another name")
			}
			return importFile(cmd, args[0], path)
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `TAPE` to write")
	return cmd
}

// errUnwritten ends an import whose tape cannot be written. The recorder knows why.
var errUnwritten = errors.New("the tape cannot be written")

func importFile(cmd *cobra.Command, source, path string) error {
	if err := tape.CheckDestination(path); err != nil {
		return err
	}
	file, err := config.Load(config.Name)
	if err != nil {
		return err
	}
	redactor, err := redact.New(file.Rules, dotenv.Environ())
	if err != nil {
		return err
	}
	recorder, err := redact.NewRecorder(path, tape.Header{Source: tape.Imported}, redactor)
	if err != nil {
		return trouble(err)
	}
	imported, err := importer.Import(source, redactor, func(e *event.Event) error {
		recorder.Observe(e)
		select {
		case <-recorder.Failed():
			return errUnwritten
		default:
			return cmd.Context().Err()
		}
	})
	if errors.Is(err, errUnwritten) {
		_, err = recorder.KeepPartial()
		return trouble(err)
	} else if err != nil {
		return errors.Join(err, recorder.Discard())
	}
	recorder.Header = imported.Header
	summary, err := recorder.Finish()
	if err != nil {
		return trouble(err)
	}
	out := cmd.OutOrStdout()
	if wantsJSON(cmd) {
		return writeJSON(out, struct {
			tapeSummary
			LeftOut []string `json:"left_out"`
		}{
			tapeSummary{summary, append([]string{}, imported.Header.Lacks...), append([]event.Doubt{}, imported.Doubts...)},
			append([]string{}, imported.LeftOut...),
		})
	}
	fmt.Fprintln(out, "Imported", callsOnto(summary))
	printRedaction(out, summary)
	for _, part := range imported.LeftOut {
		fmt.Fprintln(out, "  Left out:", reports.Printable(part))
	}
	for _, lack := range imported.Header.Lacks {
		fmt.Fprintln(out, "  For replay, it lacks", reports.Printable(lack))
	}
	fmt.Fprintln(out, "Next:", self("check", path))
	return nil
}

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check TAPE...",
		Short: "Judge tapes; nothing is run",
		Long: `Judge tapes as they stand. A tape holds all that this needs, so it gets the same verdict anywhere.
A tape on which nothing put an invariant to the test is inconclusive.
For a tape of many conversations, a table says which of them broke what, worst first.`,
		Example: "  mishap check night.tape\n  mishap check mishap-out/*.tape",
		Args:    takes("at least one tape", 1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			suite := search.Suite{
				CaseSet: runner.CaseSet{Name: "tapes"},
				Repro:   func(_ *runner.Case, tape string) string { return self("check", tape) },
			}
			if len(paths) == 1 {
				suite.Name = paths[0]
			}
			result, err := suite.Check(paths)
			if err != nil {
				return err
			}
			return present(cmd, result)
		},
	}
}

func showCommand() *cobra.Command {
	var options reports.ShowOptions
	var asPlan bool
	var task taskFlag
	cmd := &cobra.Command{
		Use:   "show TAPE",
		Short: "Print a tape as a conversation, or as a plan",
		Example: "  mishap show agent.tape\n  mishap show agent.tape --plan\n" +
			"  mishap show mishap-out/S012.tape --key refund-A100\n  mishap show night.tape --task B7137",
		Args: takes("one tape", 1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if asPlan && options.Key != "" {
				return usageError(cmd, "--plan shows every key; leave out --key or --plan")
			}
			t, err := task.read(cmd, args[0])
			if err != nil {
				return err
			}
			if asPlan {
				return showPlan(cmd, t, options.Full)
			}
			if wantsJSON(cmd) {
				return reports.ShowJSON(cmd.OutOrStdout(), t, options)
			}
			return reports.Show(cmd.OutOrStdout(), t, options)
		},
	}
	task.register(cmd)
	cmd.Flags().StringVar(&options.Key, "key", "", "follow one idempotency `KEY`")
	cmd.Flags().BoolVar(&asPlan, "plan", false, "print what mishap understood: turns, tool calls, requests and effects")
	cmd.Flags().BoolVar(&options.Full, "full", false, "do not shorten anything")
	return cmd
}

func diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff TAPE TAPE",
		Short: "Align two tapes and show where they part",
		Long: "Align the calls of two tapes. Timestamps, UUIDs and request ids are no difference.\n" +
			"It judges nothing, so it exits 0 either way.",
		Example: "  mishap diff agent.tape mishap-out/S012.tape",
		Args:    takes("two tapes", 2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := tape.ReadFile(args[0])
			if err != nil {
				return err
			}
			b, err := tape.ReadFile(args[1])
			if err != nil {
				return err
			}
			differences := append([]match.Difference{}, match.Diff(a, b)...)
			if wantsJSON(cmd) {
				return writeJSON(cmd.OutOrStdout(), map[string]any{"calls": differences})
			}
			return trouble(reports.WriteDiff(cmd.OutOrStdout(), differences))
		},
	}
}
