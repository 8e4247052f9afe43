package harness

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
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
	// unconfirmed takes findings as they come, for a run that is itself a repeat.
	unconfirmed bool
	// number, if set, gives each finding's shrunk scenario an id, and saves it.
	number func(*reports.Finding, *scenarios.Scenario) error
	// baselines are those of recordings, and leaked says that one has stopped matching.
	baselines []trial
	leaked    bool
	// lastFit is a case that the last scenario fitted.
	lastFit field

	mu      sync.Mutex
	result  *reports.Result
	total   int
	done    int
	kept    int
	suspect map[int64]trial // the violating runs, by order
	// doubtful holds the inconclusive runs of a process, by reason, until they have been repeated.
	doubtful map[string][]*played
}

// A step is a trial, and the further ones that its run calls for.
type step struct {
	trial
	next func(*played) []step
}

func (s *Suite) newJob(verb string, work ...any) *job {
	return &job{
		Suite: s, began: time.Now(), result: s.newResult(verb, work...),
		suspect: map[int64]trial{}, doubtful: map[string][]*played{},
	}
}

// complete plays the steps and all that follow from them, and finishes the result.
func (j *job) complete(ctx context.Context, steps []step) (*reports.Result, error) {
	j.total += len(steps)
	err := drain(ctx, j.workers(), steps, func(ctx context.Context, s step) ([]step, error) {
		p, err := j.play(ctx, s.trial)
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
func (s step) following(p *played) (next []step) {
	if s.next != nil {
		next = s.next(p)
	}
	if p.choice == event.Retries && s.scenario.Model == "" {
		twin := s.trial
		twin.model, twin.order = event.GivesUp, twin.order+1
		next = append(next, step{trial: twin})
	}
	return next
}

func (j *job) advance(added int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.done, j.total = j.done+1, j.total+added
	if j.Watcher != nil {
		j.Watcher.Progress(j.done, j.total)
	}
}

// take counts a run, unless it is one that a busy machine could have spoiled.
func (j *job) take(p *played) error {
	if p.Virtual || p.judgement.Verdict != invariants.Inconclusive {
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

func (j *job) count(p *played) error {
	run := result.Run{
		Order: p.order, Case: p.Name, Scenario: p.scenario.ID, Title: p.scenario.Title, Faults: p.scenario.Names(),
		Step: p.step, Model: p.choice, Judgement: p.judgement,
	}
	if j.keeps(p) {
		var err error
		if run.Tape, err = j.keep(p, ""); err != nil {
			return err
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if p.judgement.Verdict == invariants.Violated {
		j.suspect[p.order] = p.trial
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
	path := ""
	for i := range j.result.Violations {
		f := &j.result.Violations[i]
		if f.Order != p.order || f.Tape != "" {
			continue
		}
		if path == "" {
			if path, err = j.keep(p, ""); err != nil {
				return err
			}
		}
		f.Tape = path
	}
	return nil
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
	name := []string{p.scenario.ID}
	if len(j.Target.Cases) > 1 {
		name = append(name, p.Name)
	}
	if p.model == event.GivesUp && p.scenario.Model == "" {
		name = append(name, string(p.model))
	}
	t, err := p.tape()
	if err != nil {
		return "", err
	}
	return j.Out.writeTape(strings.Join(name, "-")+suffix, t)
}

func (j *job) finish(ctx context.Context) (*reports.Result, error) {
	for _, stage := range []func(context.Context) error{j.checkLeaks, j.repeatDoubtful, j.confirmFindings} {
		if err := stage(ctx); err != nil {
			return j.stopped(ctx, err)
		}
	}
	j.result.Finish(j.Accept, time.Since(j.began))
	return j.result, nil
}
