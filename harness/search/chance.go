package search

import (
	"context"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

// ruleOutChance plays a run again if its retries had no pause, and returns the first repeat that
// has one. A random backoff comes out near zero now and then, but not three runs in a row.
func (j *job) ruleOutChance(ctx context.Context, p *played) (_ *played, err error) {
	hasty := func(v invariants.Violation) bool { return v.Code == event.CodeNoPause }
	for range confirmations {
		if j.unconfirmed || !slices.ContainsFunc(p.judgement.Violations, hasty) {
			break
		}
		if p, err = j.playFast(ctx, p.trial); err != nil {
			return nil, err
		}
	}
	return p, nil
}
