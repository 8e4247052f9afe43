package harness

import (
	"context"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

var leakingState = event.Doubt{
	Reason: "the agent matched its recording once, and then no longer: its state leaks from one run into the next",
	Remedy: `Give it a fresh place for its state in each run. In mishap.yaml: env: {ITS_VARIABLE: "{run_dir}/state"}, ` +
		"or a setup command that resets it, with parallel: 1.",
	Voids: true,
}

// baseline plays a case with no fault, and returns what scenarios are fitted
// to. If that run cannot be judged, no other can: it counts it and returns nil.
func (j *job) baseline(ctx context.Context, c *Case, order int64) (*scenarios.Subject, *played, error) {
	t := newTrial(c, noFaults, order)
	first, err := j.play(ctx, t)
	if err == nil && len(first.judgement.Doubts) == 0 && len(c.Header.Recording) > 0 {
		var second *played
		if second, err = j.play(ctx, t); err == nil && len(second.judgement.Doubts) > 0 {
			second.judgement.Doubts = slices.Insert(second.judgement.Doubts, 0, leakingState)
			first = second
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if first.judgement.Verdict == invariants.Inconclusive || slices.ContainsFunc(first.judgement.Doubts, voids) {
		return nil, nil, j.count(first)
	}

	subject := &scenarios.Subject{
		Case: c.Name, Baseline: &first.path, Offers: c.Offers, Extra: j.Faults,
		Undoes: slices.ContainsFunc(c.Header.Rules.Tools, func(t tape.Tool) bool { return t.Undoes != "" || t.Class == event.Undo }),
	}
	for _, task := range c.Tasks {
		subject.Tenants = append(subject.Tenants, task.Job.Tenant)
	}
	return subject, first, nil
}

func voids(doubt event.Doubt) bool { return doubt.Voids }
