package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
)

// confirmations is how many more runs a finding gets to show itself again.
const confirmations = 2

// otherWitnesses is how many of the other runs that showed it are repeated next. A race is easier to lose in some.
const otherWitnesses = 4

// A witness is a run that broke invariants.
type witness struct {
	trial
	violations []invariants.Violation
}

// confirmFindings repeats and shrinks each finding, and keeps the tape that shows it best.
func (j *job) confirmFindings(ctx context.Context) error {
	confirm := func(ctx context.Context, f *reports.Finding) ([]*reports.Finding, error) {
		return nil, j.confirm(ctx, f, j.suspect[f.Order].trial)
	}
	for done := map[*reports.Finding]bool{}; !j.unconfirmed; {
		findings := slices.DeleteFunc(j.toConfirm(), func(f *reports.Finding) bool { return done[f] })
		if len(findings) == 0 {
			break
		}
		if err := inParallel(ctx, j.workers(), findings, confirm); err != nil {
			return err
		}
		for _, f := range findings {
			done[f] = true
		}
	}
	for i := range j.result.Violations {
		j.giveRepro(&j.result.Violations[i])
	}
	return nil
}

func (j *job) toConfirm() (findings []*reports.Finding) {
	if !j.everyWay {
		return j.result.Leads(j.Accept)
	}
	for i := range j.result.Violations {
		findings = append(findings, &j.result.Violations[i])
	}
	return findings
}

func (j *job) giveRepro(f *reports.Finding) {
	if j.Repro != nil && f.Tape != "" {
		f.Repro = j.Repro(j.suspect[f.Order].Case, f.Tape)
	}
}

// recurring returns a new run with the violation that t showed, or nil if it will not recur.
func (j *job) recurring(ctx context.Context, t trial, violation invariants.Violation) (*played, error) {
	if j.leaked {
		return nil, nil
	}
	if p := j.warmCase(t.Case).shownTwice(t, violation); p != nil {
		return new(*p), nil // another finding may share it
	}
	for _, again := range j.repeatsOf(t, violation) {
		if p, err := j.showing(ctx, again, violation); p != nil || err != nil {
			return p, err
		}
	}
	return nil, nil
}

// repeatsOf lists t, and then some other trials that showed its violation, spread over the job.
func (j *job) repeatsOf(t trial, violation invariants.Violation) []trial {
	var others []trial
	for _, order := range slices.Sorted(maps.Keys(j.suspect)) {
		w := j.suspect[order]
		alike := w.Case == t.Case && w.model == t.model && w.drill == nil
		if alike && order != t.order && slices.ContainsFunc(w.violations, violation.SameFinding) {
			others = append(others, w.trial)
		}
	}
	repeats, n := slices.Repeat([]trial{t}, confirmations), min(otherWitnesses, len(others))
	for i := range n {
		repeats = append(repeats, others[(i+1)*len(others)/n-1])
	}
	return repeats
}

func (j *job) confirm(ctx context.Context, f *reports.Finding, t trial) error {
	p, err := j.recurring(ctx, t, f.Violation)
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
		if p.scenario = &scenario; len(j.Cases) == 1 {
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
	f.Scenario = p.scenario.ID
	f.Title = p.scenario.Title
	f.Faults = p.faultNames()
	if p.drill != nil {
		if p, err = j.repeatDrill(ctx, p.trial, j.tapeName(p.trial)+"-shrunk"); err == nil {
			f.Tape = p.written
		}
		return err
	}
	f.Tape, err = j.keep(p, suffix)
	return err
}

// showing plays a trial again, and returns its run if that has the same violation.
func (j *job) showing(ctx context.Context, t trial, violation invariants.Violation) (p *played, err error) {
	if t.drill != nil {
		p, err = j.repeatDrill(ctx, t, "")
	} else {
		p, _, err = j.playWarm(ctx, t) // a cold run has shown the finding already
	}
	if err != nil {
		return nil, err
	}
	if _, same := p.shows(violation); !same {
		return nil, nil
	}
	return p, nil
}

// repeatDrill plays each version of a drill only once for all of its findings, since that takes seconds.
func (j *job) repeatDrill(ctx context.Context, t trial, tapeName string) (*played, error) {
	key := fmt.Sprint(t.order, tapeName, t.drill.Phases)
	play, _ := j.repeats.LoadOrStore(key, sync.OnceValues(func() (*played, error) {
		p, _, err := j.playDrill(ctx, t, tapeName)
		return p, cmp.Or(err, ctx.Err())
	}))
	return play.(func() (*played, error))()
}

func (p *played) shows(wanted invariants.Violation) (invariants.Violation, bool) {
	for _, v := range p.judgement.Violations {
		if v.SameFinding(wanted) {
			return v, true
		}
	}
	return wanted, false
}
