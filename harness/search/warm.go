package search

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
)

// A warmCase is one whose runs may have warm starts. Nothing is reported on their word alone.
type warmCase struct {
	mu sync.Mutex
	// distrust says why its starts are cold from now on.
	distrust string
	// confirmed has one for each finding of a warm run.
	confirmed []confirmation
	// trusted holds the warm runs that have been counted with nothing found.
	trusted []trial
}

// A confirmation is a cold run that is to show a finding.
type confirmation struct {
	invariants.Violation
	*coldRun
}

// A coldRun has its run once done is closed.
type coldRun struct {
	done chan struct{}
	run  *played
}

// warmUp repeats a baseline that has matched, as [job.leak] does. If
// the case can have warm starts, that also puts them to the test.
func (j *job) warmUp(ctx context.Context, t trial, cold *played) (leaked *played, err error) {
	if t.Warmer != nil && t.Warmer.Prepare(ctx) {
		w := &warmCase{}
		warm := t
		warm.warm = true
		err = inParallel(ctx, 2, j.repeated(warm), func(ctx context.Context, t trial) ([]trial, error) {
			p, err := j.playBaseline(ctx, t)
			if err == nil && !p.resembles(cold) {
				w.stop("with no fault, a warm start did not behave like a cold one")
			}
			return nil, err
		})
		if j.warm.Store(t.Case, w); err != nil || w.isOn() {
			return nil, err
		}
	}
	return j.leak(ctx, t)
}

// resembles reports whether two runs made the same calls, ended alike and were judged alike.
func (p *played) resembles(other *played) bool {
	return p.findsSame(other) && len(p.judgement.Doubts) == 0 && maps.Equal(p.outline(), other.outline())
}

func (p *played) outline() map[any]bool {
	seen := map[any]bool{}
	for _, e := range p.events {
		switch {
		case e.Request != nil && e.Request.Peer.InPlan():
			seen[e.Request.Name] = true
		case e.Claim != nil:
			seen[e.Claim.State] = true
		case e.Exit != nil:
			seen[e.Exit.Code] = true
		}
	}
	return seen
}

func (p *played) findsSame(other *played) bool { return p.showsAllOf(other) && other.showsAllOf(p) }

func (p *played) showsAllOf(other *played) bool {
	return !slices.ContainsFunc(other.judgement.Violations, func(v invariants.Violation) bool {
		_, shown := p.shows(v)
		return !shown
	})
}

func (j *job) warmCase(c *runner.Case) *warmCase {
	w, _ := j.warm.Load(c)
	found, _ := w.(*warmCase)
	return found
}

func (w *warmCase) isOn() bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.distrust == ""
}

func (w *warmCase) stop(why string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.distrust = why
}

// playWarm is like play, with warm starts if the case has them.
func (j *job) playWarm(ctx context.Context, t trial) (p *played, wasWarm bool, err error) {
	warm := t
	warm.warm = j.warmCase(t.Case).isOn()
	p, err = j.play(ctx, warm)
	p.trial = t
	return p, warm.warm, err
}

// playFast is like playWarm, but the first run to show a finding is made again with cold starts, and that run stands.
func (j *job) playFast(ctx context.Context, t trial) (*played, error) {
	p, wasWarm, err := j.playWarm(ctx, t)
	if err != nil || !wasWarm {
		return p, err
	}
	w, confirming := j.warmCase(t.Case), &coldRun{done: make(chan struct{})}
	defer close(confirming.done)
	isNew, awaited := w.claim(p, confirming)
	if !isNew {
		for _, other := range awaited {
			<-other
		}
		if w.isOn() {
			return p, nil
		}
	}
	cold, err := j.play(ctx, t)
	if confirming.run = cold; err == nil && isNew && !cold.showsAllOf(p) {
		w.stop("in " + t.scenario.ID + ", a warm start had a finding that a cold one did not")
	}
	return cold, err
}

// claim reports whether a run has a finding that no other has had, and returns the confirmations of the rest.
func (w *warmCase) claim(p *played, confirming *coldRun) (isNew bool, awaited []chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, v := range p.judgement.Violations {
		if i := slices.IndexFunc(w.confirmed, func(c confirmation) bool { return c.SameFinding(v) }); i >= 0 {
			awaited = append(awaited, w.confirmed[i].done)
		} else {
			w.confirmed, isNew = append(w.confirmed, confirmation{v, confirming}), true
		}
	}
	if !isNew && w.distrust == "" && p.judgement.Verdict == invariants.Held {
		w.trusted = append(w.trusted, p.trial)
	}
	return isNew, awaited
}

// shownTwice returns the cold run of a trial, if that has shown a violation that its warm run had. No run may be under way.
func (w *warmCase) shownTwice(t trial, v invariants.Violation) *played {
	if w == nil {
		return nil
	}
	for _, c := range w.confirmed {
		if _, shown := c.run.shows(v); shown && c.SameFinding(v) && c.run.order == t.order {
			return c.run
		}
	}
	return nil
}

// settleWarmStarts says why any case has had cold starts. If its warm
// ones turned out to differ, what they passed is played again.
func (j *job) settleWarmStarts(ctx context.Context) error {
	var again []trial
	for i := range j.Cases {
		c := &j.Cases[i]
		if c.Warmer == nil {
			continue
		}
		why := c.Warmer.Obstacle()
		if w := j.warmCase(c); w != nil && !w.isOn() {
			why, again = strings.TrimSuffix(w.distrust+"; "+why, "; "), append(again, w.trusted...)
		}
		if why != "" {
			j.result.Notes = append(j.result.Notes, "Runs were slower, because the agent had cold starts: "+why+".")
		}
	}
	return inParallel(ctx, j.workers(), again, func(ctx context.Context, t trial) ([]trial, error) {
		p, err := j.play(ctx, t)
		if err == nil && p.judgement.Verdict != invariants.Held {
			err = j.take(p)
		}
		return nil, err
	})
}
