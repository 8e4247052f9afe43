package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/reports"
)

func exploreCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	var options search.ExploreOptions
	cmd := &cobra.Command{
		Use:   "explore TARGET [--seed N] [--runs N] [-- CMD...]",
		Short: "Search for fault sequences that break an invariant, and shrink them",
		Long: `Draw sequences of faults, favouring those that reach new states. Each finding is
shrunk and saved as a numbered scenario, which replays without the seed.

With --runs, one seed gives one result on any machine. With neither --runs nor
--for, the search stops soon after its first finding.
` + targetHelp,
		Example: "  mishap explore --runs 500\n  mishap explore --reference --seed 7 --for 10m",
		Args:    takes("only flags, and the agent's command after --", 0, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("runs") && options.Runs < 1 {
				return usageError(cmd, "--runs takes a number above zero")
			}
			if err := t.load(cmd, args); err != nil {
				return err
			}
			return o.perform(cmd, &t, t.cases, nil, func(ctx context.Context, suite *search.Suite) (*reports.Result, error) {
				return suite.Explore(ctx, options)
			})
		},
	}
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "the seed `N` that picks the scenarios")
	cmd.Flags().IntVar(&options.Runs, "runs", 0, "make `N` runs")
	cmd.Flags().Var((*durationFlag)(&options.For), "for", "search for this long")
	t.registerSearch(cmd)
	o.registerShard(cmd)
	return cmd
}
