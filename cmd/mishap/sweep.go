package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/reports"
)

func sweepCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	var options search.SweepOptions
	cmd := &cobra.Command{
		Use:   "sweep TARGET [--depth N] [-- CMD...]",
		Short: "Put every fault and crash at every point",
		Long: `Put each fault that fits, once and for good, at each call and crash point.
Depth 2 follows each with a second one on the path that it opened.
` + targetHelp,
		Example: `  mishap sweep
  mishap sweep --at commit
  mishap sweep --tape agent.tape -- python agent.py
  mishap sweep --reference --depth 2 --shard 1/4`,
		Args: takes("only flags, and the agent's command after --", 0, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.Depth != 1 && options.Depth != 2 {
				return usageError(cmd, "--depth is 1 or 2; `mishap explore` goes deeper")
			}
			if err := t.load(cmd, args); err != nil {
				return err
			}
			return o.perform(cmd, &t, t.cases, nil, func(ctx context.Context, suite *search.Suite) (*reports.Result, error) {
				suite.Play = t.playLine(cmd, "--only")
				return suite.Sweep(ctx, options)
			})
		},
	}
	cmd.Flags().IntVar(&options.Depth, "depth", 1, "`N` faults in each run: 1 or 2")
	cmd.Flags().StringVar(&options.At, "at", "", "sweep only the steps with this `TEXT` in their names")
	cmd.Flags().StringVar(&options.Only, "only", "", "play just the generated scenario `ID`, and keep its tape")
	t.registerSearch(cmd)
	o.registerShard(cmd)
	return cmd
}
