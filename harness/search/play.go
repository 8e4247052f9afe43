package search

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A trial is one scenario or drill on one case, with the model's choice fixed.
type trial struct {
	*runner.Case
	// scenario gives a drill only its id and title.
	scenario *scenarios.Scenario
	drill    *runner.Drill
	model    event.Choice
	// order is its place in the job, the same in every shard.
	order int64
	// at is the step to which the gate has moved its scenario, if it has.
	at string
	// drawn means that its faults were picked blindly, so any of them may miss.
	drawn bool
	// baseline marks the first run with no fault.
	baseline bool
	// warm gives it warm starts.
	warm bool
}

var noFaults = &scenarios.Scenario{
	Version: scenarios.Version, ID: "baseline", Title: "nothing goes wrong", Faults: []fault.Rule{},
}

func newTrial(c *runner.Case, s *scenarios.Scenario, order int64) trial {
	return trial{Case: c, scenario: s, model: cmp.Or(s.Model, event.Retries), order: order}
}

func (t trial) faultNames() []string {
	if t.drill != nil {
		return t.drill.Names()
	}
	return t.scenario.Names()
}

// tapeName is the stem of the file of a trial's tape.
func (s *Suite) tapeName(t trial) string {
	name := []string{t.scenario.ID}
	if len(s.Cases) > 1 {
		name = append(name, t.Name)
	}
	if t.at != "" {
		words := "at " + strings.ReplaceAll(t.at, "*", "id")
		name = append(name, strings.FieldsFunc(words, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })...)
	}
	if t.model == event.GivesUp && t.scenario.Model == "" {
		name = append(name, string(t.model))
	}
	return strings.Join(name, "-")
}

// A played trial has its judgement, and its events or, for a drill, the path of their tape.
type played struct {
	trial
	firings
	header    tape.Header
	events    []*event.Event
	written   string
	path      scenarios.Path
	judgement invariants.Judgement
}

// firings is what a run's events show of its faults.
type firings struct {
	// fired holds the rules that did, counted from 1, in order, and step where the first one struck.
	fired []int
	step  string
	// strikes holds each fault with each step that it struck.
	strikes []result.Strike
	// choice is what the model did about a failed tool, if one failed.
	choice event.Choice
	tries  runner.Tries
}

// observe reports false for an event of a try, which is no part of what the scenario does to its task.
func (f *firings) observe(e *event.Event) bool {
	switch {
	case f.tries.Observe(e):
		return false
	case e.Fault != nil:
		if !slices.Contains(f.fired, e.Fault.Rule) {
			f.fired = append(f.fired, e.Fault.Rule)
			f.step = cmp.Or(f.step, e.Fault.Step)
		}
		if strike := (result.Strike{Fault: e.Fault.Name, Step: e.Fault.Step}); !slices.Contains(f.strikes, strike) {
			f.strikes = append(f.strikes, strike)
		}
	case e.Outcome != nil && f.choice != event.Retries:
		f.choice = cmp.Or(e.Outcome.Choice, f.choice)
	}
	return true
}

func (p *played) observe(e *event.Event) {
	p.events = append(p.events, e)
	if p.firings.observe(e) {
		p.path.Observe(e)
	}
}

func (p *played) run() result.Run {
	return result.Run{
		Order: p.order, Case: p.Name, Scenario: p.scenario.ID, Title: p.scenario.Title, Faults: p.faultNames(),
		Step: p.step, Strikes: p.strikes, Model: p.choice, Judgement: p.judgement, Tape: p.written,
	}
}

func (p *played) copyEvents() []event.Event {
	events := make([]event.Event, len(p.events))
	for i, e := range p.events {
		events[i] = *e
	}
	return events
}

func (p *played) tape() (*tape.Tape, error) {
	t := &tape.Tape{Header: p.header, Events: p.copyEvents()}
	scenario := *p.scenario
	scenario.Model = p.model
	var err error
	t.Header.Scenario, err = yamlfile.JSON(&scenario)
	return t, err
}

// begin gives a trial the header of its tape.
func (s *Suite) begin(t trial) *played {
	p := &played{trial: t, header: t.Header}
	p.header.Source = tape.Played
	p.header.Case = t.Name
	p.header.Wall = s.wall(t.Case)
	return p
}

// conduct makes a run and judges it.
func (p *played) conduct(ctx context.Context, s runner.Script, judge *invariants.Judge, observe func(*event.Event)) {
	runner.Play(ctx, p.Case, s, runner.Options{
		Wall: p.header.Wall, Model: p.model, Baseline: p.baseline, Warm: p.warm,
		Observers: []func(*event.Event){judge.Observe, observe}, History: judge.History(),
	})
	p.judgement = judge.End()
}

// play makes the run of a scenario, and keeps its events. It fails only if the context ends.
func (j *job) play(ctx context.Context, t trial) (*played, error) {
	script := runner.Scenario{MayMiss: t.drawn}
	if len(t.Copiers) > 0 && len(t.scenario.Faults) > 0 {
		script.Copier = j.copier(ctx, t.Case)
	}
	for _, rule := range t.scenario.Faults {
		script.Faults = append(script.Faults, fault.Find(rule.Fault, j.Faults...).Place(rule))
	}
	p := j.begin(t)
	p.events = make([]*event.Event, 0, 128)
	if slices.Contains(p.header.Rules.Survives, t.scenario.ID) { // then the judge must know it, as it would from the tape
		p.header.Scenario, _ = yamlfile.JSON(t.scenario) // a scenario holds nothing that JSON cannot
	}
	judge := invariants.NewJudge(&p.header, j.Invariants...)
	script.Stuck = func() bool { return judge.HasFound(event.CodeCannotRestart) }
	p.conduct(ctx, script, judge, p.observe)
	return p, ctx.Err()
}
