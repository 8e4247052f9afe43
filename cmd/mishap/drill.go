package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

func drillCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	var pace search.Pace
	var folder, baseline string
	cmd := &cobra.Command{
		Use:   "drill TARGET [DRILL...] [-- CMD...]",
		Short: "Play long outages under load, and see the backlog drain",
		Long: `Play the numbered drills, yours included, or only those named by id or by file.

The reference runtime plays them in virtual time, or for real with --store. Your
own agent plays them in real time, unless it is a Node or Python service:
shorten them with --scale.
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
			drills, err := t.chooseDrills(folder, names, pace)
			if err != nil {
				return err
			}
			var earlier *reports.Result
			if baseline != "" { // read first: this drill may replace it
				if earlier, err = merged([]string{baseline}); err != nil {
					return err
				}
			}
			return o.perform(cmd, &t, t.drillCases, names, func(ctx context.Context, s *search.Suite) (*reports.Result, error) {
				if len(names) > 0 {
					s.LeftOut = nil // what was asked for by name may not be skipped
				}
				result, err := s.Drill(ctx, drills, pace)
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
	flags.Float64Var(&pace.Rate, "rate", 0,
		"have `N` tasks arrive each second (default: the drill's, or less for processes)")
	flags.StringVar(&folder, "drills", "", "the folder `DIR` of your own drills (default "+config.DefaultDrills+")")
	flags.StringVar(&baseline, "baseline", "", "say what has changed since the result in `DIR`")
	o.register(cmd)
	return cmd
}

// allDrills returns the built-in drills and the user's own, from the flag's folder if there is one.
func allDrills(file *config.File, flag string) ([]*scenarios.Drill, error) {
	folder := cmp.Or(flag, file.Drills, config.DefaultDrills)
	if err := file.CheckFolder("drills", flag, folder, config.DefaultDrills); err != nil {
		return nil, err
	}
	return scenarios.Drills(folder)
}

func (t *targetFlags) chooseDrills(folder string, names []string, pace search.Pace) ([]*scenarios.Drill, error) {
	all, err := allDrills(t.file, folder)
	if err != nil {
		return nil, err
	}
	drills, err := scenarios.SelectDrills(all, names)
	if err == nil {
		err = t.project.CheckTenants(slices.Concat(all, drills))
	}
	if len(names) == 0 && folder == "" && t.reference && describesAnotherAgent() {
		for _, d := range drills {
			d.Source = nil // so they are skipped where they do not fit, as built-in ones are
		}
	}
	for i := 0; err == nil && i < len(drills); i++ {
		_, err = drills[i].Scaled(pace.Length, pace.Rate)
	}
	return drills, err
}

func (t *targetFlags) drillCases(ctx context.Context) (runner.CaseSet, error) {
	if t.reference {
		return t.onStore(ctx, reference.DrillTarget)
	}
	return t.project.DrillCases(ctx)
}

func listDrills() (listing, error) {
	l := listing{columns: []string{"name", "title", "faults"}}
	file, err := config.Load(config.Name)
	if err != nil {
		return l, err
	}
	drills, err := allDrills(file, "")
	for _, d := range drills {
		l.add(d.ID, d.Title, d.Names())
	}
	return l, err
}
