package harness

import (
	"context"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
)

// confirmations is how many more runs a finding gets to show itself again.
const confirmations = 2

// confirmFindings repeats and shrinks each finding, and keeps the tape that shows it best.
func (j *job) confirmFindings(ctx context.Context) error {
	findings := make([]*reports.Finding, len(j.result.Violations))
	for i := range findings {
		findings[i] = &j.result.Violations[i]
	}
	return drain(ctx, j.workers(), findings, func(ctx context.Context, f *reports.Finding) ([]*reports.Finding, error) {
		if !j.unconfirmed {
			if err := j.confirm(ctx, f, j.suspect[f.Order]); err != nil {
				return nil, err
			}
		}
		j.giveRepro(f)
		return nil, nil
	})
}

func (j *job) giveRepro(f *reports.Finding) {
	if j.Repro != nil && f.Tape != "" {
		f.Repro = j.Repro(j.suspect[f.Order].Case, f.Tape)
	}
}

func (j *job) confirm(ctx context.Context, f *reports.Finding, t trial) error {
	var p *played
	var err error
	for try := 0; try < confirmations && p == nil && err == nil && !j.leaked; try++ {
		p, err = j.showing(ctx, t, f.Violation)
	}
	if err != nil {
		return err
	}
	if f.Flaky = p == nil; f.Flaky {
		return nil
	}
	if p, err = j.shrink(ctx, p, f.Violation); err != nil {
		return err
	}
	var suffix string
	switch {
	case j.number != nil:
		scenario := *p.scenario
		if p.scenario = &scenario; len(j.Target.Cases) == 1 {
			scenario.Case = ""
		}
		if err := j.number(f, &scenario); err != nil {
			return err
		}
	case p.scenario != t.scenario:
		suffix = fmt.Sprintf("-%.6s", f.ID)
	case f.Tape != "":
		return nil // the first run's tape stands
	}
	f.Violation, _ = p.shows(f.Violation)
	f.Scenario, f.Title, f.Faults = p.scenario.ID, p.scenario.Title, p.scenario.Names()
	f.Tape, err = j.keep(p, suffix)
	return err
}

// showing plays a trial, and returns its run if that has the same violation.
func (j *job) showing(ctx context.Context, t trial, violation invariants.Violation) (*played, error) {
	p, err := j.play(ctx, t)
	if err != nil {
		return nil, err
	}
	if _, same := p.shows(violation); !same {
		return nil, nil
	}
	return p, nil
}

func (p *played) shows(wanted invariants.Violation) (invariants.Violation, bool) {
	for _, v := range p.judgement.Violations {
		if v.SameFinding(wanted) {
			return v, true
		}
	}
	return wanted, false
}

// withFaults is the same trial with other faults, any of which may miss.
func (t trial) withFaults(rules []fault.Rule) trial {
	scenario := *t.scenario
	scenario.Faults = slices.Clone(rules)
	if len(rules) > 0 {
		scenario.Faults[0].Then = false
	}
	t.scenario, t.drawn = &scenario, true
	return t
}
