package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/project"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
)

func replayCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	var paced, unbounded bool
	cmd := &cobra.Command{
		Use:   "replay TAPE [--reference | -- CMD...]",
		Short: "Play that run again, faults included",
		Long: `Play a tape's run again.

A tape from run, sweep or explore has its scenario played against its stand-ins,
and one from drill has its drill played.
A recorded or imported tape is matched strictly, call by call, failures included.
With --reference, the tape's faults or failures are placed on the reference runtime.`,
		Example: `  mishap replay mishap-out/S012.tape -- node agent.mjs
  mishap replay night.tape --reference`,
		Args: takes("one tape", 1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			own, agent := splitArgs(cmd, args)
			path := own[0]
			played, err := readPlayed(path)
			if err != nil {
				return err
			}
			if made := played.Header.Reference; made != nil && !t.reference && len(agent) == 0 {
				// Not its store: a tape must not choose what mishap connects to.
				t.reference, t.runtime.Defect = true, cmp.Or(t.runtime.Defect, made.Defect)
			}
			if err := t.load(cmd, agent); err != nil {
				return err
			}
			if excess := t.limits().Excess(&played.Header); excess != "" && !unbounded {
				return fmt.Errorf("%s asks for %s; if you trust it, add --unbounded", path, excess)
			}
			t.file.Wall = cmp.Or(time.Duration(t.wall), played.Header.Wall, t.file.Wall)
			o.out = cmp.Or(o.out, filepath.Join(defaultOut, "replay"))
			if len(played.Header.Drill) > 0 {
				return replayDrill(cmd, &t, &o, path, played)
			}

			scenario := &scenarios.Scenario{
				Version: scenarios.Version, ID: "replay", Title: "the tape, as it was", Faults: []fault.Rule{},
			}
			if len(played.Header.Scenario) > 0 {
				if scenario, err = scenarios.Parse(path, played.Header.Scenario); err != nil {
					return err
				}
			}
			var target runner.CaseSet
			do := func(ctx context.Context, suite *search.Suite) (*reports.Result, error) {
				return suite.Replay(ctx, &suite.Cases[0], scenario)
			}
			if t.reference {
				target, do, err = replayOnReference(cmd.Context(), &t, played, scenario)
			} else {
				target, err = t.project.ReplayCase(cmd.Context(), played, paced)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return o.perform(cmd, &t, target, []string{path}, do)
		},
	}
	t.register(cmd)
	cmd.Flags().BoolVar(&paced, "paced", false, "keep a recording's pauses, instead of going at full speed")
	cmd.Flags().BoolVar(&unbounded, "unbounded", false, "let the tape ask for any amount of time, memory and load")
	o.register(cmd)
	return cmd
}

func replayOnReference(
	ctx context.Context, t *targetFlags, played *tape.Tape, scenario *scenarios.Scenario,
) (runner.CaseSet, work, error) {
	target, err := t.cases(ctx)
	if err != nil {
		return target, nil, err
	}
	if played.Header.Reference != nil {
		i := slices.IndexFunc(target.Cases, func(c runner.Case) bool { return c.Name == played.Header.Case })
		if i < 0 {
			return target, nil, fmt.Errorf("the reference runtime has no workflow %q", played.Header.Case)
		}
		return target, func(ctx context.Context, suite *search.Suite) (*reports.Result, error) {
			return suite.Replay(ctx, &suite.Cases[i], scenario)
		}, nil
	}
	// Another agent's steps mean nothing here, so its failures are placed by role.
	t.file.Wall = time.Duration(t.wall)
	scenario = &scenarios.Scenario{
		Version: scenarios.Version, ID: "incident", Title: "the tape's failures, placed by role",
		Faults: scenarios.FromFailures(played.Events, false),
	}
	if len(scenario.Faults) == 0 {
		target.Notes = append(target.Notes, "The tape has no failure to place, so the reference runtime ran with no fault.")
	}
	return target, func(ctx context.Context, suite *search.Suite) (*reports.Result, error) {
		return suite.Run(ctx, []*scenarios.Scenario{scenario})
	}, nil
}

func (t *targetFlags) limits() project.Limits {
	return project.Limits{Wall: t.file.Wall, WallGiven: t.wall != 0, Virtual: t.reference && t.runtime.Store == ""}
}
