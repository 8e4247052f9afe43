package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

func runCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	var firstPlace bool
	cmd := &cobra.Command{
		Use:   "run TARGET [SCENARIO...] [-- CMD...]",
		Short: "Play the numbered scenarios: the CI gate",
		Long: "Play the numbered scenarios, yours included, or only those named by id or by file.\n" +
			"Each is played at every endpoint that it fits, and before and after a write.\n" + targetHelp,
		Example: `  mishap run
  mishap run S012 S065 --tape agent.tape -- node agent.mjs
  mishap run --reference`,
		ValidArgsFunction: completeFrom("scenarios"),
		RunE: func(cmd *cobra.Command, args []string) error {
			names, agent := splitArgs(cmd, args)
			if err := t.load(cmd, agent); err != nil {
				return err
			}
			own, err := t.ownScenarios()
			if err != nil {
				return err
			}
			list := append(scenarios.Builtin(), own...)
			if len(names) > 0 {
				if list, err = scenarios.Select(list, names); err != nil {
					return err
				}
			}
			if len(names) == 0 && t.reference && t.scenarios == "" && describesAnotherAgent() {
				for _, scenario := range own {
					scenario.Source = nil // so they are skipped where they do not fit, as built-in ones are
				}
			}
			return o.perform(cmd, &t, t.cases, names, func(ctx context.Context, suite *search.Suite) (*reports.Result, error) {
				if len(names) > 0 {
					suite.LeftOut = nil // what was asked for by name may not be skipped
				}
				suite.FirstPlace = firstPlace
				suite.Play = t.playLine(cmd)
				return suite.Run(ctx, list)
			})
		},
	}
	t.registerSearch(cmd)
	cmd.Flags().BoolVar(&firstPlace, "first-place", false, "play each scenario only where it first fits: quicker, and no gate")
	o.registerShard(cmd)
	return cmd
}

func (t *targetFlags) ownScenarios() ([]*scenarios.Scenario, error) {
	if err := t.file.CheckFolder("scenarios", t.scenarios, t.file.Scenarios, config.DefaultScenarios); err != nil {
		return nil, err
	}
	return scenarios.ReadDir(t.file.Scenarios)
}
