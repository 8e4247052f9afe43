package search

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/tape/event"
)

// weighFailedTools amends the judgement of a baseline. A failed tool that the
// user has accepted must not stop the other runs, so it is taken out and
// returned as a doubt about the case. With any other, the baseline shows nothing.
func (s *Suite) weighFailedTools(judgement *invariants.Judgement) (accepted []event.Doubt) {
	var open []event.Doubt
	for _, doubt := range judgement.Doubts {
		if isFailedTool(doubt) && result.Accepts(s.Accept, doubt) {
			doubt.Reason, _, _ = strings.Cut(doubt.Reason, "\n") // what the tool said may differ between shards
			accepted = append(accepted, doubt)
		} else {
			open = append(open, doubt)
		}
	}
	judgement.Doubts = open
	switch {
	case slices.ContainsFunc(open, isFailedTool):
		judgement.Verdict, judgement.Violations = invariants.Inconclusive, nil
	case len(open) == 0 && judgement.Verdict == invariants.Inconclusive:
		judgement.Verdict = invariants.Held
	}
	return accepted
}

func isFailedTool(doubt event.Doubt) bool { return doubt.Code == event.CodeToolFailed }
