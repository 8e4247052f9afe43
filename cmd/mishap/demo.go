package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

// The demo is the reference runtime's refund, first with one safeguard taken out.
const (
	demoWorkflow = "refund"
	demoDefect   = "no-key"
	demoScenario = "S012"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Watch a naive agent refund twice, and a fixed one pass",
		Long:    "Watch a naive agent refund twice, and a fixed one pass. It needs no key, network or set-up.",
		Example: "  mishap demo",
		Args:    takes("no arguments", 0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := cmd.OutOrStdout()
			if wantsJSON(cmd) {
				out = cmd.ErrOrStderr()
			}
			lostReply, err := scenarios.Select(scenarios.Builtin(), []string{demoScenario})
			if err != nil {
				return trouble(err)
			}

			fmt.Fprint(out, "1. A naive agent refunds an order. The shop makes the refund, and its reply is lost.\n\n")
			naive, err := demonstrate(cmd, "naive", demoDefect, lostReply)
			if err != nil {
				return trouble(err)
			}
			for i := range naive.Violations {
				reports.NewTerminal(out).Finding(naive, &naive.Violations[i])
			}
			fmt.Fprintf(out, "\n   The report: %s\n\n", filepath.Join(demoFolder("naive"), "report.html"))

			fmt.Fprint(out, "2. The same agent, with a key made from the order, under every scenario that fits.\n\n")
			fixed, err := demonstrate(cmd, "fixed", "", scenarios.Builtin())
			if err != nil {
				return trouble(err)
			}
			reports.NewTerminal(out).Result(fixed)
			fmt.Fprintf(out, "\n3. Now yours:\n\n   %s -- YOUR COMMAND\n   %s\n", self("record"), self("run"))

			if naive.Verdict != invariants.Violated || fixed.Verdict != invariants.Held {
				return trouble(errors.New("the demo did not go as it says, which is a bug in mishap"))
			}
			if wantsJSON(cmd) {
				return writeJSON(cmd.OutOrStdout(), map[string]*reports.Result{"naive": naive, "fixed": fixed})
			}
			return nil
		},
	}
}

func demoFolder(name string) string { return filepath.Join(defaultOut, "demo-"+name) }

func demonstrate(cmd *cobra.Command, name, defect string, list []*scenarios.Scenario) (*reports.Result, error) {
	target, err := reference.Target(reference.Options{Defect: defect})
	if err != nil {
		return nil, err
	}
	target.Cases = slices.DeleteFunc(target.Cases, func(c runner.Case) bool { return c.Name != demoWorkflow })
	target.Cases[0].Header.Rules.Mechanisms = nil // one workflow is not meant to fire them all
	folder, err := output.Open(demoFolder(name))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	suite := search.Suite{
		FirstPlace: defect != "", // one finding tells the story
		CaseSet:    target, Out: folder, Repro: func(_ *runner.Case, tape string) string { return self("replay", tape) },
	}
	result, err := suite.Run(cmd.Context(), list)
	if err != nil {
		return nil, err
	}
	return result, folder.Save(result)
}
