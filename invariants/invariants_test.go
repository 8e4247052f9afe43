package invariants

import (
	"flag"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

var trials = map[string][]trial{
	"effect-once": slices.Concat(effectOnceTrials, tableTrials, writtenTwiceTrials), "state-holds": stateHoldsTrials,
	"effect-intact": slices.Concat(effectIntactTrials, textTrials), "no-dangling-effect": noDanglingEffectTrials,
	"reverse-compensation": reverseCompensationTrials, "write-ahead": writeAheadTrials, "honest-outcome": slices.Concat(honestOutcomeTrials, helperTrials),
	"terminates": terminatesTrials, "within-budget": withinBudgetTrials, "deadline-shrinks": deadlineShrinksTrials,
	"no-escaped-error": noEscapedErrorTrials, "retry-budget": retryBudgetTrials, "retry-after": retryAfterTrials,
	"retry-backoff": retryBackoffTrials, "survives": survivesTrials, "mechanisms-fire": mechanismsFireTrials,
	"no-futile-retry": noFutileRetryTrials, "breaker-holds": breakerHoldsTrials, "concurrency-ceiling": concurrencyCeilingTrials,
	"no-starvation": noStarvationTrials, "valid-history": validHistoryTrials, "request-intact": requestIntactTrials,
	"approval-bound": slices.Concat(approvalBoundTrials, permissionTrials),
	"fenced":         fencedTrials, "terminal-is-final": terminalIsFinalTrials, "stops-on-cancel": stopsOnCancelTrials,
	"answer-intact": answerIntactTrials, "result-intact": resultIntactTrials, "spent-once": spentOnceTrials,

	"no-leak": noLeakTrials, "no-orphans": noOrphansTrials, "converges": slices.Concat(convergesTrials, recoveryTrials, restartTrials, spoiledTrials, lockoutTrials, cachedErrorTrials),
}

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestTrials(t *testing.T) {
	for name, list := range trials {
		for _, trial := range list {
			t.Run(name+"/"+trial.name, func(t *testing.T) {
				s := newStory()
				trial.tell(s)
				judgement := s.judge()
				if got := outcome(judgement, name); !trial.accepts(got) {
					t.Errorf("got %q, want %q", got, trial.want)
				}
				for _, v := range judgement.Violations {
					if len(v.Events) == 0 || len(v.Events) > 5 || slices.Max(v.Events) > s.n || v.Fix == "" {
						t.Errorf("a violation needs a fix and a few events: %+v", v)
					}
				}
			})
		}
	}
}

func TestEveryInvariantHasABreakAndANearMiss(t *testing.T) {
	for _, invariant := range All() {
		list := trials[invariant.Name]
		if !slices.ContainsFunc(list, func(t trial) bool { return t.want == held }) ||
			!slices.ContainsFunc(list, func(t trial) bool { return t.want != held && t.want != unexercised && t.want != doubted }) {
			t.Errorf("%s needs a trial that holds and one that breaks it", invariant.Name)
		}
	}
}

func TestADuplicateCitesTheRequestTheFaultAndTheRepeat(t *testing.T) {
	s := newStory()
	s.write("refund").lost()
	s.write("refund").ok()
	var kinds []event.Kind
	for _, n := range s.judge().Violations[0].Events {
		kinds = append(kinds, s.Events[n-1].Kind)
	}
	if want := []event.Kind{event.KindRequest, event.KindFault, event.KindRequest}; !slices.Equal(kinds, want) {
		t.Errorf("cited %v, want %v", kinds, want)
	}
}

func FuzzCutValue(f *testing.F) {
	for _, seed := range []string{cutAmount, `{"a":["x\`, `{"a":{"b":-1.5e`, `]"`, refundBody} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, ok := cutValue(text); ok && gjson.Valid(text) && gjson.Parse(text).Type != gjson.Number {
			t.Errorf("whole JSON %q was taken as cut", text)
		}
	})
}
