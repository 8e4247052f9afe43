package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

func drillCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	var pace harness.Pace
	var folder, baseline string
	cmd := &cobra.Command{
		Use:   "drill TARGET [DRILL...] [-- CMD...]",
		Short: "Play long outages under load, and see the backlog drain",
		Long: `Play the numbered drills, yours included, or only those named by id or by file.

The reference runtime plays them in virtual time, or for real with --store. Your
own agent plays them in real time: shorten them with --scale.
` + targetHelp,
		Example: `  mishap drill --reference
  mishap drill --reference --store postgres D003 --scale 0.1
  mishap drill D001 --scale 0.05 --baseline last-month`,
		ValidArgsFunction: completeFrom("drills"),
		RunE: func(cmd *cobra.Command, args []string) error {
			names, agent := splitArgs(cmd, args)
			if err := t.load(cmd, agent); err != nil {
				return err
			}
			if !(pace.Length > 0 && pace.Rate >= 0) {
				return usageError(cmd, "--scale and --rate take a number above zero")
			}
			drills, err := chooseDrills(folder, t.file, names, pace)
			if err != nil {
				return err
			}
			var earlier *reports.Result
			if baseline != "" { // read first: this drill may replace it
				if earlier, err = merged([]string{baseline}); err != nil {
					return err
				}
			}
			target, err := t.drillTarget(cmd)
			if err != nil {
				return err
			}
			return o.perform(cmd, &t, target, names, func(ctx context.Context, suite *harness.Suite) (*reports.Result, error) {
				result, err := suite.Drill(ctx, drills, pace)
				if err == nil && earlier != nil {
					result.Compare(earlier)
				}
				return result, err
			})
		},
	}
	t.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&t.tapes, "tape", nil, "the recording `TAPE` to make stand-ins from")
	flags.Float64Var(&pace.Length, "scale", 1, "make each phase `N` times as long")
	flags.Float64Var(&pace.Rate, "rate", 0, "have `N` tasks arrive each second (default: the drill's, or less for processes)")
	flags.StringVar(&folder, "drills", "", "the folder `DIR` of your own drills (default "+config.DefaultDrills+")")
	flags.StringVar(&baseline, "baseline", "", "say what has changed since the result in `DIR`")
	o.register(cmd)
	return cmd
}

func chooseDrills(folder string, file *config.File, names []string, pace harness.Pace) ([]*scenarios.Drill, error) {
	if _, err := os.Stat(folder); folder != "" && err != nil {
		return nil, fmt.Errorf("--drills: %w", err)
	}
	drills, err := scenarios.Drills(cmp.Or(folder, file.Drills, config.DefaultDrills))
	if err == nil {
		drills, err = scenarios.SelectDrills(drills, names)
	}
	for i := 0; err == nil && i < len(drills); i++ {
		_, err = drills[i].Scaled(pace.Length, pace.Rate)
	}
	return drills, err
}

func (t *targetFlags) drillTarget(cmd *cobra.Command) (harness.Target, error) {
	if t.reference {
		return t.onStore(cmd.Context(), reference.DrillTarget)
	}
	return harness.Target{}, usageError(cmd, "drill needs --reference")
}

func listDrills() (listing, error) {
	l := listing{columns: []string{"name", "title", "faults"}}
	file, err := config.Load(config.Name)
	if err != nil {
		return l, err
	}
	drills, err := scenarios.Drills(cmp.Or(file.Drills, config.DefaultDrills))
	for _, d := range drills {
		l.add(d.ID, d.Title, d.Names())
	}
	return l, err
}
