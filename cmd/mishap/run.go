package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

func runCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	cmd := &cobra.Command{
		Use:   "run TARGET [SCENARIO...] [-- CMD...]",
		Short: "Play the numbered scenarios: the CI gate",
		Long:  "Play the numbered scenarios, yours included, or only those named by id or by file.\n" + targetHelp,
		Example: `  mishap run
  mishap run S012 S065 --tape agent.tape -- node agent.mjs
  mishap run --reference`,
		ValidArgsFunction: completeFrom("scenarios"),
		RunE: func(cmd *cobra.Command, args []string) error {
			names, agent := splitArgs(cmd, args)
			if err := t.load(cmd, agent); err != nil {
				return err
			}
			if err := cmp.Or(needFolder("--scenarios", t.scenarios, ""), needFolder(config.Name+": scenarios", t.file.Scenarios, config.DefaultScenarios)); err != nil {
				return err
			}
			own, err := scenarios.ReadDir(t.file.Scenarios)
			if err != nil {
				return err
			}
			list := append(scenarios.Builtin(), own...)
			if len(names) > 0 {
				if list, err = scenarios.Select(list, names); err != nil {
					return err
				}
			}
			target, err := t.target(cmd)
			if err != nil {
				return err
			}
			return o.perform(cmd, &t, target, names, func(ctx context.Context, suite *harness.Suite) (*reports.Result, error) {
				suite.Play = t.playLine(cmd)
				return suite.Run(ctx, list)
			})
		},
	}
	t.registerSearch(cmd)
	o.registerShard(cmd)
	return cmd
}
