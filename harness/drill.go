package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A fitted drill is ready to be played on one case.
type fitted struct {
	*scenarios.Drill
	c      *Case
	faults [][]fault.Placed // by phase
	order  int64
}

// Drill plays each drill on each case that it fits. The cases need a [Load].
// If the context ends, the result has what was seen until then.
func (s *Suite) Drill(ctx context.Context, drills []*scenarios.Drill, pace Pace) (*reports.Result, error) {
	began, summary := time.Now(), s.newResult("drill")
	work, err := s.fitDrills(ctx, summary, drills, pace)
	if err != nil {
		return nil, err
	}
	workers := 1 // real drills would slow each other down
	if s.Target.Cases[0].Virtual {
		workers = s.workers()
	}
	var mu sync.Mutex
	played := make([]*result.Drill, len(work))
	for i := range work {
		work[i].order = int64(i)
	}
	err = drain(context.WithoutCancel(ctx), workers, work, func(_ context.Context, f fitted) ([]fitted, error) {
		run, figures, err := s.playDrill(ctx, f)
		mu.Lock()
		defer mu.Unlock()
		if played[f.order] = figures; err == nil {
			s.addDrill(summary, f.c, run)
		}
		if s.Watcher != nil {
			s.Watcher.Progress(summary.Runs, len(work))
		}
		return nil, err
	})
	if err != nil {
		return nil, err
	}
	for _, figures := range played {
		if figures != nil {
			summary.Drills = append(summary.Drills, *figures)
		}
	}
	summary.Interrupted = ctx.Err() != nil
	summary.Finish(s.Accept, time.Since(began))
	return summary, nil
}

func (s *Suite) addDrill(summary *reports.Result, c *Case, run result.Run) {
	for _, finding := range summary.Add(run) {
		if s.Watcher != nil {
			s.Watcher.Found(finding)
		}
	}
	for i := range summary.Violations {
		if f := &summary.Violations[i]; s.Repro != nil && f.Tape == run.Tape && f.Tape != "" {
			f.Repro = s.Repro(c, f.Tape)
		}
	}
}

// fitDrills pairs each drill with the cases that it fits. It puts a built-in
// one in the result as skipped for the others; a user's own must fit some case.
func (s *Suite) fitDrills(ctx context.Context, result *reports.Result, drills []*scenarios.Drill, pace Pace) (work []fitted, _ error) {
	fits := make([]fit, len(drills))
	for index := range s.Target.Cases {
		c := &s.Target.Cases[index]
		result.DoubtCase(c.Name, c.Doubts...)
		subject, err := s.rehearse(ctx, result, c)
		if err != nil {
			return nil, err
		}
		for i, d := range drills {
			if subject == nil {
				fits[i].found = true // the rehearsal says it all
				continue
			}
			if d, err = d.Scaled(cmp.Or(pace.Length, 1), cmp.Or(pace.Rate, min(c.Load.Rate, d.Rate))); err != nil {
				return nil, err
			}
			switch lacks := subject.DrillLacks(d); {
			case d.Source == nil && lacks != "":
				result.Skip(s.drillName(c, d.ID), lacks)
			case d.Source == nil || fits[i].add("", subject.DrillMisfit(d)):
				work = append(work, fitted{Drill: d, c: c, faults: subject.Place(d)})
			}
		}
	}
	for i, d := range drills {
		if d.Source == nil || fits[i].found {
			continue
		}
		reason, err := s.Target.excuse(d.Source, fits[i].misfit, func(other *scenarios.Subject) (bool, *scenarios.Misfit) {
			misfit := other.DrillMisfit(d)
			return misfit == nil, misfit
		})
		if err != nil {
			return nil, err
		}
		result.Skip(d.ID, reason)
	}
	return work, nil
}

// rehearse plays a case with no fault, and returns what drills are fitted to.
// If that cannot be judged, it puts it in the result and returns nil.
func (s *Suite) rehearse(ctx context.Context, summary *reports.Result, c *Case) (*scenarios.Subject, error) {
	subject := &scenarios.Subject{
		Case: c.Name, Baseline: new(scenarios.Path), Extra: s.Faults,
		// The other optional faults act on a task at some later time, when it may have settled.
		Offers: slices.DeleteFunc(slices.Clone(c.Offers), func(offer string) bool { return offer != "duplicate-delivery" }),
		Tools:  c.Header.Rules.Tools,
	}
	header := s.drillHeader(c)
	run := result.Run{Order: -1, Case: c.Name, Scenario: noFaults.ID, Title: noFaults.Title, Faults: []string{}}
	if err := s.stream(ctx, c, &header, &run, subject.Baseline.Observe, (*floor).rehearse); err != nil {
		return nil, err
	}
	summary.DoubtCase(c.Name, s.weighFailedTools(&run.Judgement)...)
	if len(run.Judgement.Doubts) > 0 {
		run.Judgement.Verdict, run.Judgement.Violations = invariants.Inconclusive, nil
		s.addDrill(summary, c, run)
		return nil, nil
	}
	if run.Tape != "" {
		_ = os.Remove(run.Tape) // the next command would
	}
	return subject, nil
}

func (s *Suite) drillName(c *Case, id string) string {
	if len(s.Target.Cases) > 1 {
		return id + "-" + c.Name
	}
	return id
}

func (s *Suite) drillHeader(c *Case) tape.Header {
	header := c.Header
	header.Source, header.Case, header.Wall = tape.Played, c.Name, s.wall(c)
	return header
}

// playDrill has no figures for a drill that the context's end came before.
func (s *Suite) playDrill(ctx context.Context, f fitted) (run result.Run, _ *result.Drill, err error) {
	run = result.Run{Order: f.order, Case: f.c.Name, Scenario: f.ID, Title: f.Title, Faults: f.Names()}
	if ctx.Err() != nil {
		run.Judgement = invariants.Judgement{Verdict: invariants.Inconclusive, Doubts: []event.Doubt{interrupted}}
		return run, nil, nil
	}
	header := s.drillHeader(f.c)
	header.Rules.Limits.Converge = f.Converge
	if header.Drill, err = yamlfile.JSON(f.Drill); err != nil {
		return run, nil, err
	}
	meter := result.NewDrillMeter(s.drillName(f.c, f.ID), fmt.Sprintf("%s (%.3g tasks a second for %v)", f.Title, f.Rate, f.Length().Round(time.Second)))
	err = s.stream(ctx, f.c, &header, &run, meter.Observe, func(floor *floor) { floor.play(f) })
	figures := meter.End()
	figures.Tape = run.Tape
	return run, &figures, err
}

// stream conducts a script, and writes and judges its events as they happen. It keeps none.
func (s *Suite) stream(ctx context.Context, c *Case, header *tape.Header, run *result.Run, observe func(*event.Event), script func(*floor)) (err error) {
	judge := invariants.NewJudge(header, s.Invariants...)
	observers := []func(*event.Event){judge.Observe, observe}
	stop := new(stopper)
	if s.Out != nil {
		if run.Tape, err = s.Out.newFile(s.drillName(c, run.Scenario), ".tape"); err != nil {
			return err
		}
		var writer *tape.Writer
		if writer, err = tape.Create(run.Tape, header); err != nil {
			return err
		}
		defer func() { err = writer.Close() }()
		if c.Virtual {
			writer.Buffer()
		}
		observers = append(observers, func(e *event.Event) {
			if writer.Append(e) != nil { // Close says why
				stop.asked.Store(true)
			}
		})
	}
	defer context.AfterFunc(ctx, func() { stop.asked.Store(true) })()
	conduct(ctx, c, header.Wall, Run{Model: event.Retries}, append(observers, stop.observe), func(session *session) { runFloor(session, stop, script) })
	run.Judgement = judge.End()
	return nil
}
