package search

import (
	"context"
	"fmt"
	"sync"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
)

// copier returns the first way of sending a case's task again that succeeds when no fault came before, or nil.
//
// A service may rightly answer a repeat from its cache, refuse it as a duplicate, or go on with a stored
// conversation. On one tape that looks just like a breaker that never closed, so such a service gets no tries.
func (j *job) copier(ctx context.Context, c *runner.Case) runner.Admitter {
	find, _ := j.copiers.LoadOrStore(c, sync.OnceValue(func() runner.Admitter {
		for _, copier := range c.Copiers {
			if j.doesCopy(ctx, c, copier) {
				return copier
			}
		}
		if ctx.Err() == nil {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.result.Notes = append(j.result.Notes, fmt.Sprintf("Recovery was not tested for %s: even with no fault, "+
				"the service does not do its task a second time. Give the value that names the task as drill.id "+
				"in mishap.yaml, and each repeat gets a new one.", c.Name))
		}
		return nil
	}))
	return find.(func() runner.Admitter)()
}

func (j *job) doesCopy(ctx context.Context, c *runner.Case, copier runner.Admitter) bool {
	p := j.begin(newTrial(c, noFaults, -1))
	judge := invariants.NewJudge(&p.header)
	p.conduct(ctx, runner.Scenario{Copier: copier}, judge, p.observe)
	tenants := judge.History().Recovery.Tenants()
	return len(tenants) > 0 && tenants[0].FirstGood != nil
}
