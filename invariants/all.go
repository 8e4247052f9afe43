package invariants

import "slices"

var builtIn = []Invariant{
	effectOnce, effectIntact, spentOnce, noDanglingEffect, reverseCompensation, writeAhead, honestOutcome, stateHolds,
	answerIntact, resultIntact,
	terminates, withinBudget, deadlineShrinks, noEscapedError,
	retryBudget, retryAfter, retryBackoff, noFutileRetry, breakerHolds, concurrencyCeiling, noStarvation,
	validHistory, requestIntact, approvalBound, fenced, terminalIsFinal, stopsOnCancel, noLeak, noOrphans, converges,
	survives, mechanismsFire,
}

// All returns the built-in invariants.
func All() []Invariant { return slices.Clone(builtIn) }
