package search

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// maxKept bounds the tapes that a search keeps beside those of its findings.
const maxKept = 500

// A job is one command's runs, summed up as they finish.
type job struct {
	*Suite
	began time.Time
	// keepAll keeps the tapes of sound runs too.
	keepAll bool
	// covers plays each scenario at all of its placements.
	covers bool
	// unconfirmed takes findings as they come, for a run that is itself a repeat.
	unconfirmed bool
	// everyWay confirms each way in which a finding shows, and not only its first.
	everyWay bool
	// number, if set, gives each finding's shrunk scenario an id, and saves it.
	number func(*reports.Finding, *scenarios.Scenario) error
	// baselines are those of recordings, and leaked says that one has stopped matching.
	baselines []trial
	leaked    bool
	// repeats holds the drills that have been played again.
	repeats sync.Map
	// copiers holds, for each long-running case, how its task is sent again.
	copiers sync.Map
	// warm holds a warmCase for each case that has had warm starts.
	warm sync.Map

	mu      sync.Mutex
	result  *reports.Result
	total   int
	done    int
	kept    int
	suspect map[int64]witness // the violating runs, by order
	// doubtful holds the inconclusive runs of a process, by reason, until they have been repeated.
	doubtful map[string][]*played
}

// A planned trial knows the further ones that its run calls for.
type planned struct {
	trial
	next func(*played) []planned
}

func (s *Suite) newJob(verb string, work ...any) *job {
	return &job{
		Suite: s, began: time.Now(), result: s.newResult(verb, work...),
		suspect: map[int64]witness{}, doubtful: map[string][]*played{},
	}
}

// complete plays the steps and all that follow from them, and finishes the result.
func (j *job) complete(ctx context.Context, steps []planned) (*reports.Result, error) {
	j.total += len(steps)
	err := inParallel(ctx, j.workers(), steps, func(ctx context.Context, s planned) ([]planned, error) {
		p, err := j.playFast(ctx, s.trial)
		if err == nil {
			p, err = j.ruleOutChance(ctx, p)
		}
		if err != nil {
			return nil, err
		}
		next := s.following(p)
		j.advance(len(next))
		return next, j.take(p)
	})
	if err != nil {
		return j.stopped(ctx, err)
	}
	return j.finish(ctx)
}

// following adds the run in which the model gives up, wherever it has just retried.
func (s planned) following(p *played) (next []planned) {
	if s.next != nil {
		next = s.next(p)
	}
	if p.choice == event.Retries && s.scenario.Model == "" {
		givingUp := s.trial
		givingUp.model = event.GivesUp
		givingUp.order++
		next = append(next, planned{trial: givingUp})
	}
	return next
}

func (j *job) advance(added int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.done++
	j.total += added
	if j.Watcher != nil {
		j.Watcher.Progress(j.done, j.total)
	}
}

// take counts a run, unless it is one that a busy machine could have spoiled.
func (j *job) take(p *played) error {
	if j.idle(p) {
		return nil
	}
	if p.Header.VirtualClock || p.judgement.Verdict != invariants.Inconclusive {
		return j.count(p)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.doubtful[p.reason()] = append(j.doubtful[p.reason()], p)
	return nil
}

func (p *played) reason() string {
	if len(p.judgement.Doubts) == 0 {
		return ""
	}
	return p.judgement.Doubts[0].Reason
}

// repeatDoubtful plays inconclusive runs again, alone. Once a doubt has come
// back with nothing else running, the other runs that have it are believed.
func (j *job) repeatDoubtful(ctx context.Context) error {
	for reason, runs := range j.doubtful {
		slices.SortFunc(runs, func(a, b *played) int { return cmp.Compare(a.order, b.order) })
		confirmed := false
		for i, p := range runs {
			if !confirmed {
				var err error
				if p, err = j.play(ctx, p.trial); err != nil {
					return err
				}
				confirmed = p.reason() == reason
			}
			if err := j.count(p); err != nil {
				return err
			}
			j.doubtful[reason] = runs[i+1:] // what is left to count if the job is interrupted
		}
	}
	return nil
}

// count adds a run to the result. Every verb's runs come this way.
func (j *job) count(p *played) error {
	run := p.run()
	if len(p.events) > 0 && j.keeps(p) {
		var err error
		if run.Tape, err = j.keep(p, ""); err != nil {
			return err
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if p.judgement.Verdict == invariants.Violated {
		j.suspect[p.order] = witness{p.trial, p.judgement.Violations}
	}
	for _, finding := range j.result.Add(run) {
		if j.Watcher != nil {
			j.Watcher.Found(finding)
		}
	}
	if run.Tape == "" && p.judgement.Verdict == invariants.Violated {
		return j.keepEvidence(p)
	}
	return nil
}

// keepEvidence keeps a tape beyond the bound if its run now stands for a
// finding, because an interruption would leave no time to play it again.
func (j *job) keepEvidence(p *played) (err error) {
	keep := sync.OnceValues(func() (string, error) { return j.keep(p, "") })
	for i := range j.result.Violations {
		if f := &j.result.Violations[i]; f.Order == p.order && f.Tape == "" {
			f.Tape, err = keep()
		}
	}
	return err
}
func (j *job) keeps(p *played) bool {
	if j.keepAll || p.judgement.Verdict == invariants.Held {
		return j.keepAll
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.kept++
	return j.kept <= maxKept
}

// keep writes a run's tape, and returns its path.
func (j *job) keep(p *played, suffix string) (string, error) {
	if j.Out == nil {
		return "", nil
	}
	t, err := p.tape()
	if err != nil {
		return "", err
	}
	path, err := j.Out.NewFile(j.tapeName(p.trial)+suffix, ".tape")
	if err != nil {
		return "", err
	}
	return path, tape.WriteFile(path, t)
}

func (j *job) finish(ctx context.Context) (*reports.Result, error) {
	stages := []func(context.Context) error{j.settleWarmStarts, j.checkLeaks, j.repeatDoubtful, j.confirmFindings}
	for _, do := range stages {
		if err := do(ctx); err != nil {
			return j.stopped(ctx, err)
		}
	}
	for i := range j.Cases {
		if notes := j.Cases[i].Notes; notes != nil {
			j.result.Notes = append(j.result.Notes, notes()...)
		}
	}
	j.result.Finish(j.Accept, j.elapsed())
	return j.result, nil
}

func (j *job) elapsed() time.Duration { return time.Since(j.began) }
