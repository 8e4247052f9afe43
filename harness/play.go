package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A trial is one scenario on one case, with the model's choice fixed.
type trial struct {
	*Case
	scenario *scenarios.Scenario
	model    event.Choice
	// order is its place in the job, the same in every shard.
	order int64
	// drawn means that its faults were picked blindly, so any of them may miss.
	drawn bool
	// baseline marks the first run with no fault.
	baseline bool
}

var noFaults = &scenarios.Scenario{Version: scenarios.Version, ID: "baseline", Title: "nothing goes wrong", Faults: []fault.Rule{}}

func newTrial(c *Case, s *scenarios.Scenario, order int64) trial {
	return trial{Case: c, scenario: s, model: cmp.Or(s.Model, event.Retries), order: order}
}

// A played trial has its tape and its judgement.
type played struct {
	trial
	header    tape.Header
	events    []*event.Event
	path      scenarios.Path
	judgement invariants.Judgement
	// choice is what the model did about a failed tool, if one failed.
	choice event.Choice
	// fired holds the rules that did, counted from 1, in order, and step where the first one struck.
	fired []int
	step  string
}

func (p *played) observe(e *event.Event) {
	p.events = append(p.events, e)
	p.path.Observe(e)
	switch {
	case e.Fault != nil && !slices.Contains(p.fired, e.Fault.Rule):
		p.fired, p.step = append(p.fired, e.Fault.Rule), cmp.Or(p.step, e.Fault.Step)
	case e.Outcome != nil && p.choice != event.Retries:
		p.choice = cmp.Or(e.Outcome.Choice, p.choice)
	}
}

func (p *played) tape() (*tape.Tape, error) {
	t := &tape.Tape{Header: p.header, Events: make([]event.Event, len(p.events))}
	for i, e := range p.events {
		t.Events[i] = *e
	}
	scenario := *p.scenario
	scenario.Model = p.model
	var err error
	t.Header.Scenario, err = yamlfile.JSON(&scenario)
	return t, err
}

// play makes one run and judges it. It fails only if the context ends.
func (s *Suite) play(ctx context.Context, t trial) (*played, error) {
	p := &played{trial: t, header: t.Header, events: make([]*event.Event, 0, 128)}
	p.header.Source, p.header.Case, p.header.Wall = tape.Played, t.Name, s.wall(t.Case)
	judge := invariants.NewJudge(&p.header, s.Invariants...)

	conduct(ctx, t.Case, p.header.Wall, Run{Model: t.model, Baseline: t.baseline}, []func(*event.Event){judge.Observe, p.observe}, func(run *session) {
		for _, rule := range t.scenario.Faults {
			run.Proxy.Faults.Add(fault.Find(rule.Fault, s.Faults...).Place(rule))
		}
		run.submit(t.Tasks...)
		run.deliver(event.First, t.Tasks)
		run.wait()
		if status := run.Proxy.Faults.Status(); len(status) > 0 && status[0].Firings == 0 && !t.drawn {
			run.doubt(unfired(status[0]))
		}
		run.Proxy.Heal()
		run.reconcile(t.Tasks)
	})
	p.judgement = judge.End()
	return p, ctx.Err()
}

func unfired(status proxy.RuleStatus) *event.Doubt {
	return &event.Doubt{
		Code: event.CodeFaultNotFired, Subject: status.Rule.Fault,
		Reason: fmt.Sprintf("the first fault, %s, never fired", status.Rule.Fault),
		Remedy: "The agent did not reach that call, as it does with no fault. Make its runs repeatable, or place the fault elsewhere.",
	}
}
