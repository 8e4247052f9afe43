package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// Pace scales drills. The zero value plays them as they are written.
type Pace struct {
	// Length multiplies the time of each phase.
	Length float64
	// Rate replaces the drill's, in tasks a second.
	Rate float64
}

// Drill plays each drill on each case that it fits. In virtual time, each finding
// is confirmed and shrunk. If the context ends, the result has what was seen until then.
func (s *Suite) Drill(ctx context.Context, drills []*scenarios.Drill, pace Pace) (*reports.Result, error) {
	j := s.newJob("drill")
	j.unconfirmed = !s.Cases[0].Header.VirtualClock // an hour of real time cannot be repeated
	return j.drill(ctx, drills, pace)
}

// ReplayDrill plays the drill of a tape once.
func (s *Suite) ReplayDrill(ctx context.Context, drill *scenarios.Drill) (*reports.Result, error) {
	j := s.newJob("drill")
	j.unconfirmed = true
	return j.drill(ctx, []*scenarios.Drill{drill}, Pace{Rate: drill.Rate})
}

func (j *job) drill(ctx context.Context, drills []*scenarios.Drill, pace Pace) (*reports.Result, error) {
	trials, err := j.fitDrills(ctx, drills, pace)
	if err != nil {
		return nil, err
	}
	workers := 1 // real drills would slow each other down
	if j.Cases[0].Header.VirtualClock {
		workers = j.workers()
	}
	j.total = len(trials)
	figures := make([]*result.Drill, len(trials))
	// A drill that the context's end comes before is still counted, as interrupted.
	err = inParallel(context.WithoutCancel(ctx), workers, trials, func(_ context.Context, t trial) ([]trial, error) {
		defer j.advance(0)
		if ctx.Err() != nil {
			doubts := []event.Doubt{runner.Interrupted}
			judgement := invariants.Judgement{Verdict: invariants.Inconclusive, Doubts: doubts}
			return nil, j.count(&played{trial: t, judgement: judgement})
		}
		p, measured, err := j.playDrill(ctx, t, j.tapeName(t))
		if err != nil {
			return nil, err
		}
		run := p.run()
		measured.Examples = run.Examples()
		if pace.Length != 1 {
			measured.Scale = pace.Length
		}
		figures[t.order] = measured
		return nil, j.count(p)
	})
	if err != nil {
		return nil, err
	}
	for _, measured := range figures {
		if measured != nil {
			j.result.Drills = append(j.result.Drills, *measured)
		}
	}
	return j.finish(ctx)
}

// fitDrills pairs each drill with the cases that it fits. It puts a built-in
// one in the result as skipped for the others; a user's own must fit some case.
func (j *job) fitDrills(ctx context.Context, drills []*scenarios.Drill, pace Pace) (trials []trial, _ error) {
	fits := make([]fit, len(drills))
	for index := range j.Cases {
		c := &j.Cases[index]
		subject, succeeds, err := j.rehearse(ctx, c)
		if err != nil {
			return nil, err
		}
		for i, d := range drills {
			if subject == nil {
				fits[i].found = true // the rehearsal says it all
				continue
			}
			if d, err = d.Scaled(cmp.Or(pace.Length, 1), cmp.Or(pace.Rate, min(c.Budget.Rate, d.Rate))); err != nil {
				return nil, err
			}
			t := newTrial(c, &scenarios.Scenario{ID: d.ID, Title: d.Title}, int64(len(trials)))
			switch lacks := subject.DrillLacks(d); {
			case d.Source == nil && lacks != "":
				j.result.Skip(j.tapeName(t), d.Title, lacks)
			case d.Source == nil || fits[i].add("", subject.DrillMisfit(d)):
				t.drill = &runner.Drill{Drill: d, Faults: subject.Place(d), Recovers: succeeds}
				trials = append(trials, t)
			}
		}
	}
	for i, d := range drills {
		if d.Source == nil || fits[i].found {
			continue
		}
		reason, err := j.excuse(d.Source, fits[i].misfit, func(other *scenarios.Subject) (bool, *scenarios.Misfit) {
			misfit := other.DrillMisfit(d)
			return misfit == nil, misfit
		})
		if err != nil {
			return nil, err
		}
		j.result.Skip(d.ID, d.Title, reason)
	}
	return trials, nil
}

// rehearse plays a case with no fault, and returns what drills are fitted to, and whether its tasks succeeded.
// If that cannot be judged, it counts it and returns nil.
func (j *job) rehearse(ctx context.Context, c *runner.Case) (_ *scenarios.Subject, succeeds bool, _ error) {
	p, succeeds := j.playRehearsal(ctx, c)
	j.result.DoubtCase(c.Name, slices.Concat(c.Doubts, j.weighFailedTools(&p.judgement))...)
	if len(p.judgement.Doubts) > 0 {
		p.judgement.Verdict = invariants.Inconclusive
		p.judgement.Violations = nil
		return nil, false, j.count(p)
	}
	// A fault of orchestration acts on a task at some later time, when it may have settled.
	subject := j.subjectOf(p)
	subject.Offers = slices.DeleteFunc(slices.Clone(c.Offers), func(offer string) bool {
		kind := fault.Find(offer)
		return kind == nil || kind.Layer == fault.Orchestration
	})
	return subject, succeeds, nil
}

// playRehearsal also reports whether every task succeeded, the second of its kind like the first.
func (s *Suite) playRehearsal(ctx context.Context, c *runner.Case) (p *played, succeeds bool) {
	p = s.begin(newTrial(c, noFaults, -1))
	judge := invariants.NewJudge(&p.header, s.Invariants...)
	p.conduct(ctx, runner.Rehearsal{}, judge, p.observe)
	tenants := judge.History().Recovery.Tenants()
	return p, len(tenants) == 1 && tenants[0].GoodBefore && !tenants[0].BadBefore
}

// playDrill writes, judges and measures a drill's events as they happen, and keeps
// none. With no name for its tape, it writes none either.
func (s *Suite) playDrill(ctx context.Context, t trial, tapeName string) (p *played, _ *result.Drill, err error) {
	p = s.begin(t)
	p.header.Rules.Limits.Converge = t.drill.Converge
	if p.header.Drill, err = yamlfile.JSON(t.drill.Drill); err != nil {
		return nil, nil, err
	}
	length := t.drill.Length().Round(time.Second)
	title := fmt.Sprintf("%s (%.3g tasks a second for %v)", t.drill.Title, t.drill.Rate, length)
	judge := invariants.NewJudge(&p.header, s.Invariants...)
	meter := result.NewDrillMeter(s.tapeName(t), title, judge.History())
	write := func(*event.Event) {}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if s.Out != nil && tapeName != "" {
		if p.written, err = s.Out.NewFile(tapeName, ".tape"); err != nil {
			return nil, nil, err
		}
		var writer *tape.Writer
		if writer, err = tape.Create(p.written, &p.header); err != nil {
			return nil, nil, err
		}
		defer func() { err = writer.Close() }()
		if t.Header.VirtualClock {
			writer.Buffer()
		}
		write = func(e *event.Event) {
			if writer.Append(e) != nil { // Close says why
				stop()
			}
		}
	}
	p.conduct(ctx, *t.drill, judge, write)
	figures := meter.End()
	figures.Tape = p.written
	return p, &figures, nil
}
