package harness_test

import (
	"context"
	"slices"
	"testing"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
)

// An interrupter presses Ctrl-C at a moment of a job's progress.
type interrupter struct {
	when   func(done, total, found int) bool
	cancel context.CancelFunc
	found  int
}

func (i *interrupter) Found(*reports.Finding) { i.found++ }

func (i *interrupter) Progress(done, total int) {
	if i.when(done, total, i.found) {
		i.cancel()
	}
}

func interruptWhen(t *testing.T, s *harness.Suite, when func(done, total, found int) bool) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	s.Watcher = &interrupter{when: when, cancel: cancel}
	return ctx
}

func TestAnInterruptedJobKeepsItsFindings(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	for moment, when := range map[string]func(done, total, found int) bool{
		"after a finding":   func(_, _, found int) bool { return found > 0 },
		"before confirming": func(done, total, _ int) bool { return done == total },
	} {
		for verb, search := range searches {
			t.Run(verb+" "+moment, func(t *testing.T) {
				s := suite(t, agent)
				s.Repro = func(_ *runner.Case, tape string) string { return "replay " + tape }
				s.Accept = []reports.Accept{{Invariant: "fenced", Reason: "a later run might have needed this"}}
				result := must(search(interruptWhen(t, s, when), s))
				if !result.Interrupted || result.Verdict != invariants.Violated || len(result.Flaky)+len(result.Stale) > 0 {
					t.Fatalf("got %+v", result)
				}
				for _, f := range result.Violations {
					again := must(s.Check([]string{f.Tape})).Violations
					if f.Repro == "" || !slices.ContainsFunc(again, func(g reports.Finding) bool { return g.ID == f.ID }) {
						t.Errorf("%q has no evidence", f.Message)
					}
				}
			})
		}
	}
}

func TestAnInterruptedJobNeverHolds(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	sound := must(scenarios.Select(scenarios.Builtin(), []string{"S001", "S012"}))
	shard := func(index int, when func(done, total, found int) bool) *reports.Result {
		s := suite(t, agent)
		s.Shard = reports.Shard{Index: index, Of: 2}
		return must(s.Run(interruptWhen(t, s, when), sound))
	}
	never := func(_, _, _ int) bool { return false }
	whole, cut := shard(1, never), shard(2, func(_, _, _ int) bool { return true })
	if got := must(result.Merge([]*reports.Result{whole, shard(2, never)})); got.Verdict != invariants.Held {
		t.Fatalf("left alone: %s", gist(got))
	}
	for _, got := range []*reports.Result{cut, must(result.Merge([]*reports.Result{whole, cut}))} {
		if got.Verdict != invariants.Inconclusive || !got.Interrupted || got.Runs == 0 {
			t.Errorf("got %+v", got)
		}
	}

	atOnce, cancel := context.WithCancel(t.Context())
	cancel()
	for verb, search := range searches {
		if got := must(search(atOnce, suite(t, agent))); got.Verdict != invariants.Inconclusive || !got.Interrupted {
			t.Errorf("%s, in its baseline: %+v", verb, got)
		}
	}
}
