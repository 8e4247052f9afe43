package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
)

// A builder makes the case that runs a command against stand-ins.
type builder func(name string, standIns *standins.Set, o process.Options) (runner.Case, error)

func (p *Project) scenarioCase(name string, standIns *standins.Set, o process.Options) (runner.Case, error) {
	o.Events = standIns.Events
	standIns.Recaster = process.Recaster(standIns.Header.Recording)
	if len(o.Verify) > 0 {
		standIns.Header.Verified = standIns.Verifiable(o.Live)
	}
	c, err := process.Case(name, standIns.Header, standIns.Upstream, o)
	if recorded := standIns.Header.Recording; process.Serves(recorded) || process.Works(recorded) {
		c.Copiers = standIns.Copiers(p.recordedID(standIns, o))
		c.Neighbours = standIns.Neighbours(p.recordedID(standIns, o))
	}
	return c, err
}

// recordedID is the value that named the task when it was recorded, as given or guessed. It may be empty.
func (p *Project) recordedID(standIns *standins.Set, o process.Options) string {
	return cmp.Or(p.file.Drill.ID, process.Subject(standIns.Header.Recording, o.Submit))
}

func (p *Project) drillCase(name string, standIns *standins.Set, o process.Options) (runner.Case, error) {
	if p.file.Drill.Request == nil {
		standIns.Recaster = process.Recaster(standIns.Header.Recording)
	}
	perTask, err := standIns.PerTask(p.recordedID(standIns, o))
	if err != nil {
		return runner.Case{}, p.file.Mistake(err.Error(), "drill", "id")
	}
	return process.DrillCase(name, perTask, o, (*process.Request)(p.file.Drill.Request))
}

// forDrills lets the file's drill section override its other keys.
func (p *Project) forDrills() builder {
	p.Command = either(p.Command, p.file.Drill.Command)
	maps.Copy(p.file.Env, p.file.Drill.Env)
	return p.drillCase
}

// Cases has a case for each recording, once each name in mishap.yaml has been found in one of them.
func (p *Project) Cases(ctx context.Context) (runner.CaseSet, error) {
	return p.checked(p.UncheckedCases(ctx))
}

// UncheckedCases is for an incident's tape, which need not show all that mishap.yaml names.
func (p *Project) UncheckedCases(ctx context.Context) (runner.CaseSet, error) {
	return p.cases(ctx, p.scenarioCase)
}

// DrillCases are the [Project.Cases] for drills.
func (p *Project) DrillCases(ctx context.Context) (runner.CaseSet, error) {
	return p.checked(p.cases(ctx, p.forDrills()))
}

func (p *Project) cases(ctx context.Context, build builder) (set runner.CaseSet, _ error) {
	for _, r := range p.Recordings() {
		if len(r.Command) == 0 {
			return set, UsageError{fmt.Errorf(
				"there is no command to run on %s; give it after --, or as `command` in %s", r.Tape, config.Name)}
		}
		recorded, err := ReadTape(p.file, r.Tape)
		if err != nil {
			return set, err
		}
		standIns, err := standins.FollowPlan(recorded)
		if err != nil {
			return set, fmt.Errorf("%s: %w", r.Tape, err)
		}
		if err := p.add(ctx, &set, build, CaseName(r.Tape), r.Command, standIns); err != nil {
			return set, err
		}
		p.played = append(p.played, standIns)
	}
	if len(set.Cases) == 0 {
		return set, UsageError{fmt.Errorf("there is no target. Record your agent with `mishap record -- CMD...`, "+
			"give --tape TAPE -- CMD..., or try --reference%s", config.Nearly())}
	}
	return set, nil
}

// ReplayCase has the one case that plays a tape again. A tape that was played against
// stand-ins gets the same ones; any other is matched strictly, with its pauses if paced.
func (p *Project) ReplayCase(ctx context.Context, played *tape.Tape, paced bool) (set runner.CaseSet, err error) {
	header := &played.Header
	build, kind := builder(p.scenarioCase), "run"
	if len(header.Drill) > 0 {
		build = p.forDrills()
		kind = "drill"
	}
	argv := either(p.Command, p.file.Command)
	var standIns *standins.Set
	switch {
	case header.Reference != nil:
		err = UsageError{fmt.Errorf("this is a %s of the reference runtime; replay it with --reference", kind)}
	case len(argv) == 0:
		err = UsageError{errors.New("a tape holds no command; give the agent's after --, or use --reference")}
	case len(header.Recording) > 0 || len(header.Drill) > 0:
		standIns, err = standins.FollowPlan(played)
	default:
		if p.file.Found {
			header.Rules.Ignore = p.file.Ignore
		}
		standIns = standins.ReplayStrictly(played, paced)
	}
	if err == nil {
		err = p.add(ctx, &set, build, cmp.Or(header.Case, "replay"), argv, standIns)
	}
	return set, err
}

func (p *Project) add(
	ctx context.Context, set *runner.CaseSet, build builder, name string, argv []string, standIns *standins.Set,
) (err error) {
	submit := p.submitOf(name)
	for p.commands[name] != nil {
		name += "+"
	}
	if p.fixtures == nil {
		if p.fixtures, err = reserveFixtures(ctx, p.file); err != nil {
			return err
		}
	}
	options := p.Options(argv)
	options.Surround, options.RestartContainers = p.fixtures.start, p.fixtures.restart
	options.Submit = submit
	c, err := build(name, standIns, options)
	if _, unsafe := errors.AsType[*process.UnsafeError](err); unsafe {
		return SystemError{err}
	} else if err != nil {
		return err
	}
	if c.Doubts = standins.Unverified(&c.Header, standIns.Doubts); !process.Watches() {
		c.Doubts = append(c.Doubts, standIns.Unwatched()...)
	}
	c.Tasks = standIns.Tasks
	p.commands[name] = argv
	set.Name = cmp.Or(set.Name, reports.ShellLine(p.Shown(argv)...))
	set.Cases = append(set.Cases, c)
	set.Notes = append(set.Notes, standIns.Notes...)
	if process.OnlyEnqueues(standIns.Header.Recording) && len(options.Check) == 0 {
		set.Notes = append(set.Notes, "The submit line of "+name+" only enqueues, so the worker makes no claim, and a "+
			"retry that comes more than 10 s late is not seen. Have the line wait for the result, and both are tested.")
	}
	return nil
}
