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
	"github.com/mishap-dev/mishap/tape/tasks"
)

func replayCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	var paced, unbounded bool
	var task taskFlag
	cmd := &cobra.Command{
		Use:   "replay TAPE [--reference | -- CMD...]",
		Short: "Play that run again, faults included",
		Long: `Play a tape's run again.

A tape from run, sweep or explore has its scenario played against its stand-ins,
and one from drill has its drill played.
A recorded or imported tape is matched strictly, call by call, failures included.
With --reference, the tape's faults or failures are placed on the reference runtime.`,
		Example: `  mishap replay mishap-out/S012.tape -- node agent.mjs
  mishap replay night.tape --task B7137 --reference`,
		Args: takes("one tape", 1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			own, agent := splitArgs(cmd, args)
			path := own[0]
			played, err := readPlayed(cmd, path, &task)
			if err != nil {
				return err
			}
			if made := played.Header.Reference; made != nil && !t.reference && len(agent) == 0 {
				// Not its store: a tape must not choose what mishap connects to.
				t.reference = true
				t.runtime.Defect = cmp.Or(t.runtime.Defect, made.Defect)
			}
			if err := t.load(cmd, agent); err != nil {
				return err
			}
			if excess := t.limits().Excess(&played.Header); excess != "" && !unbounded {
				return fmt.Errorf("%s asks for %s; if you trust it, add --unbounded", path, excess)
			}
			t.file.Wall = cmp.Or(time.Duration(t.wall), played.Header.Wall, t.file.Wall)
			o.out = cmp.Or(o.out, filepath.Join(defaultOut, "replay"))
			target, do, err := t.replaying(cmd.Context(), path, played, paced)
			if err != nil {
				return err
			}
			built := func(context.Context) (runner.CaseSet, error) { return target, nil }
			return o.perform(cmd, &t, built, []string{path}, do)
		},
	}
	t.register(cmd)
	task.register(cmd)
	cmd.Flags().BoolVar(&paced, "paced", false, "keep a recording's pauses, instead of going at full speed")
	cmd.Flags().BoolVar(&unbounded, "unbounded", false, "let the tape ask for any amount of time, memory and load")
	o.register(cmd)
	return cmd
}

// readPlayed reads a tape to replay, or one of its tasks, but none of a drill's events.
func readPlayed(cmd *cobra.Command, path string, task *taskFlag) (*tape.Tape, error) {
	reader, err := tape.Open(path)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	switch header := reader.Header(); {
	case task.given(cmd) && header.Source == tape.Played:
		return nil, fmt.Errorf("%s is a scenario's or a drill's run, which is replayed whole; "+
			"leave out --task, or use `mishap distill`", path)
	case task.given(cmd):
		cut, err := task.read(cmd, path)
		if err != nil {
			return nil, err
		}
		return tasks.Alone(cut), nil
	case len(header.Drill) > 0:
		return &tape.Tape{Header: *header}, nil
	}
	return tape.ReadFile(path)
}

// replaying returns the target that a tape is played on, and the work that plays it.
func (t *targetFlags) replaying(
	ctx context.Context, path string, played *tape.Tape, paced bool,
) (target runner.CaseSet, do work, err error) {
	header := &played.Header
	switch {
	case !t.reference:
		target, err = t.project.ReplayCase(ctx, played, paced)
	case len(header.Drill) > 0:
		target, err = t.drillCases(ctx)
	default:
		target, err = t.cases(ctx)
	}
	if err != nil {
		return target, nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(header.Drill) > 0 {
		drill, err := scenarios.ParseDrill(path, header.Drill)
		do = func(ctx context.Context, s *search.Suite) (*reports.Result, error) { return s.ReplayDrill(ctx, drill) }
		return target, do, err
	}
	scenario := &scenarios.Scenario{
		Version: scenarios.Version, ID: "replay", Title: "the tape, as it was", Faults: []fault.Rule{},
	}
	if len(header.Scenario) > 0 {
		if scenario, err = scenarios.Parse(path, header.Scenario); err != nil {
			return target, nil, err
		}
	}
	if t.reference && header.Reference == nil {
		return target, t.placeByRole(played), nil
	}
	i := slices.IndexFunc(target.Cases, func(c runner.Case) bool { return !t.reference || c.Name == header.Case })
	if i < 0 {
		return target, nil, fmt.Errorf("%s: the reference runtime has no workflow %q", path, header.Case)
	}
	return target, func(ctx context.Context, s *search.Suite) (*reports.Result, error) {
		return s.Replay(ctx, &s.Cases[i], scenario)
	}, nil
}

// placeByRole plays another agent's failures on the reference runtime, where that agent's steps mean nothing.
func (t *targetFlags) placeByRole(played *tape.Tape) work {
	t.file.Wall = time.Duration(t.wall)
	scenario := &scenarios.Scenario{
		Version: scenarios.Version, ID: "incident", Title: "the tape's failures, placed by role",
		Faults: scenarios.ReadIncident(played, false).Faults(),
	}
	return func(ctx context.Context, s *search.Suite) (*reports.Result, error) {
		if len(scenario.Faults) == 0 {
			s.Notes = append(s.Notes, "The tape has no failure to place, so the reference runtime ran with no fault.")
		}
		return s.Run(ctx, []*scenarios.Scenario{scenario})
	}
}

func (t *targetFlags) limits() project.Limits {
	return project.Limits{Wall: t.file.Wall, WallGiven: t.wall != 0, Virtual: t.reference && t.runtime.Store == ""}
}
