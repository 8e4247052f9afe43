package search

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// baseline plays a case with no fault, and returns what scenarios are fitted
// to. If that run cannot be judged, no other can: it counts it and returns nil.
func (j *job) baseline(ctx context.Context, c *runner.Case, order int64) (*scenarios.Subject, *played, error) {
	j.result.DoubtCase(c.Name, c.Doubts...)
	t := newTrial(c, noFaults, order)
	watched := t
	watched.baseline = true
	first, err := j.playBaseline(ctx, watched)
	j.result.DoubtCase(c.Name, first.newlyUnseen()...)
	if err == nil && len(first.judgement.Doubts) == 0 && len(c.Header.Recording) > 0 {
		var leaked *played
		if leaked, err = j.warmUp(ctx, t, first); leaked != nil {
			first = leaked
		} else {
			j.baselines = append(j.baselines, t)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if doubt := first.unclaimed(); doubt != nil && first.judgement.Verdict == invariants.Held {
		first.judgement.Verdict = invariants.Inconclusive
		first.judgement.Doubts = []event.Doubt{*doubt}
	}
	if first.judgement.Verdict == invariants.Inconclusive || slices.ContainsFunc(first.judgement.Doubts, voids) {
		return nil, nil, j.count(first)
	}

	subject := j.subjectOf(first)
	for _, task := range c.Tasks {
		subject.Tenants = append(subject.Tenants, task.Job.Tenant)
	}
	for position, step := range subject.Steps() {
		j.result.AddStep(result.Step{Case: c.Name, Name: step.Name, Position: position, Fits: step.Fits})
	}
	return subject, first, nil
}

// subjectOf is what scenarios and drills are fitted to, given a run with no fault.
func (j *job) subjectOf(p *played) *scenarios.Subject {
	return &scenarios.Subject{
		Case: p.Name, Baseline: &p.path, Offers: p.Offers, Extra: j.Faults, Tools: p.Header.Rules.Tools,
		BlindToFiles: p.BlindToFiles,
	}
}

func (j *job) playBaseline(ctx context.Context, t trial) (*played, error) {
	p, err := j.play(ctx, t)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.result.DoubtCase(t.Name, j.weighFailedTools(&p.judgement)...)
	return p, err
}

// unclaimed doubts a test of success that even a good run fails, since it could catch no false claim.
func (p *played) unclaimed() *event.Doubt {
	var exit *event.Exit
	var said string
	for _, e := range slices.Backward(p.events) {
		if e.Check != nil && e.Check.Success {
			return nil
		} else if e.Check != nil {
			return &event.Doubt{
				Code:   event.CodeCheckFailed,
				Reason: strings.TrimSpace("with no fault, the check command failed\n" + e.Check.Output),
				Remedy: "Correct check in mishap.yaml: it must exit 0 when the agent has claimed success.",
			}
		}
		exit = cmp.Or(e.Exit, exit)
		if e.Claim != nil && e.Claim.Answer != nil {
			said = answers.Searched(e.Claim) + said
		}
		if d := e.Delivery; d != nil && d.Callback != "" {
			said += p.bodiesOf(d.Callback)
		}
	}
	pattern := p.header.Rules.Success.Pattern
	if exit == nil || pattern == "" {
		return nil
	}
	if matched, _ := regexp.MatchString(pattern, cmp.Or(said, exit.Stdout)); matched { // the judge reports a broken pattern
		return nil
	}
	return &event.Doubt{
		Code:   event.CodePatternUnmatched,
		Reason: fmt.Sprintf("with no fault, the agent's output did not match the success pattern %q", pattern),
		Remedy: "Correct success.pattern in mishap.yaml: it must match what a good run prints on standard output, " +
			"or a service's answer.",
	}
}

// bodiesOf joins those of the calls with a name.
func (p *played) bodiesOf(name string) (bodies string) {
	for _, e := range p.events {
		if e.Request != nil && e.Request.Name == name {
			bodies += string(e.Request.Body)
		}
	}
	return bodies
}

// leak repeats a baseline that has matched, overlapping as the other runs will,
// and returns a run that no longer does.
func (j *job) leak(ctx context.Context, t trial) (leaked *played, _ error) {
	var once sync.Once
	err := inParallel(ctx, 2, j.repeated(t), func(ctx context.Context, t trial) ([]trial, error) {
		p, err := j.playBaseline(ctx, t)
		if err == nil && len(p.judgement.Doubts) > 0 && p.judgement.Doubts[0].Code == event.CodeHarnessTrouble {
			p, err = j.playBaseline(ctx, t) // that says nothing of the agent's state, and may pass
		}
		if err == nil && len(p.judgement.Doubts) > 0 {
			if p.judgement.Doubts[0].Code != event.CodePortInUse { // that comes of overlapping, not of state
				p.judgement.Doubts = slices.Insert(p.judgement.Doubts, 0, runner.LeakingState)
			}
			once.Do(func() { leaked = p })
		}
		return nil, err
	})
	return leaked, err
}

func (j *job) repeated(t trial) []trial { return slices.Repeat([]trial{t}, min(j.workers(), 2)) }

// checkLeaks plays the baselines once more, because a run that failed can leave
// behind what a good one does not. If one did, no finding can be trusted.
func (j *job) checkLeaks(ctx context.Context) error {
	if len(j.result.Violations)+len(j.doubtful) == 0 {
		return nil
	}
	for _, t := range j.baselines {
		warm := t
		warm.warm = j.warmCase(t.Case).isOn()
		leaked, err := j.leak(ctx, warm)
		if err == nil && leaked != nil && warm.warm {
			leaked, err = j.leak(ctx, t)
		}
		if err == nil && leaked != nil {
			j.leaked = true
			err = j.count(leaked)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func voids(doubt event.Doubt) bool { return doubt.Voids }
