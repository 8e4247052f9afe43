package reports

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/tape/event"
)

func drawRun(t *rapid.T, order int) result.Run {
	some := func(label string, from ...string) []string {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(from), 0, len(from), rapid.ID).Draw(t, label)
	}
	run := heldRun(order)
	if reasons := some("doubts", "stale", "cut"); len(reasons) > 0 {
		run = doubtfulRun(order, reasons...)
	}
	run.Case = rapid.SampledFrom([]string{"refund", "trip"}).Draw(t, "case")
	run.Model = rapid.SampledFrom([]event.Choice{"", event.Retries, event.GivesUp}).Draw(t, "model")
	run.Faults, run.Tape = some("faults", "reset", "hang", "kill"), strings.Join(some("tape", run.Scenario+".tape"), "")
	run.Strikes = nil
	for _, name := range run.Faults {
		for _, step := range some("steps", "model 1", "model 2") {
			run.Strikes = append(run.Strikes, result.Strike{Fault: name, Step: step})
		}
	}
	run.Judgement.Exercised, run.Judgement.Activations = some("exercised", "fenced", "terminates"),
		some("fired", "retry", "undo", "failover")
	for _, name := range some("broken", "effect-once", "terminates") {
		for _, cause := range some("causes", "a", "b") {
			run.Judgement.Verdict = invariants.Violated
			run.Judgement.Violations = append(run.Judgement.Violations, invariants.Violation{
				Invariant: name, Cause: cause, Message: run.Scenario,
			})
		}
	}
	return run
}

// job runs as the harness does: it shrinks each finding after the runs.
func job(shard Shard, accept []Accept, runs []result.Run) *Result {
	r := result.New("explore", "agent", sampleInvariants, []string{"retry", "breaker.open"})
	r.Shard, r.Job, r.Unreached = shard, "job", []string{"retry", "undo", "never"}
	r.Skip("S040", "a tool is lost", "no MCP")
	for _, run := range runs {
		r.Add(run)
		r.AddStep(result.Step{Case: run.Case, Name: run.Step, Position: int(run.Order), Fits: run.Faults})
		r.Reached = append(r.Reached, run.Judgement.Activations...)
		r.Notes = append(r.Notes, run.Case)
	}
	for i := range r.Violations {
		r.Violations[i].Faults = []string{"shrunk"}
	}
	r.Finish(accept, 0)
	return r
}

func storedText(t rapid.TB, r *Result) string {
	var out bytes.Buffer
	if err := (&report{Result: r}).writeStored(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMergedShardsEqualTheWholeJob(t *testing.T) {
	accepts := []Accept{
		{Invariant: "terminates", Cause: "a", Reason: "known"}, {Doubt: "stale", Reason: "known"},
		{Invariant: "fenced", Reason: "old"},
	}
	dir := t.TempDir()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		must(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		accept := rapid.SliceOfNDistinct(rapid.SampledFrom(accepts), 0, 3, rapid.ID).Draw(t, "accept")
		runs := make([]result.Run, rapid.IntRange(0, 24).Draw(t, "runs"))
		for i := range runs {
			runs[i] = drawRun(t, i)
		}
		var parts [4][]result.Run
		for _, run := range rapid.Permutation(runs).Draw(t, "arrival") {
			part := &parts[rapid.IntRange(0, 3).Draw(t, "shard")]
			*part = append(*part, run)
		}
		var shards []*Result
		for _, i := range rapid.Permutation([]int{0, 1, 2, 3}).Draw(t, "folders") {
			if err := os.WriteFile(filepath.Join(dir, resultFile),
				[]byte(storedText(t, job(Shard{Index: i + 1, Of: 4}, accept, parts[i]))), 0o600); err != nil {
				t.Fatal(err)
			}
			shard, err := Load(dir)
			if err != nil {
				t.Fatal(err)
			}
			shards = append(shards, shard)
		}
		early, err := result.Merge(shards[:2])
		if err != nil || early.Verdict == invariants.Held {
			t.Fatalf("half of the shards gave %v, %v", early, err)
		}
		for _, list := range [][]*Result{shards, {early, shards[2], shards[3]}} {
			merged, err := result.Merge(list)
			if err != nil {
				t.Fatal(err)
			}
			if want, got := storedText(t, job(Shard{}, accept, runs)), storedText(t, merged); want != got {
				t.Fatal(cmp.Diff(want, got))
			}
		}
	})
}

func TestMergeSaysWhatIsWrong(t *testing.T) {
	shard := func(index, of int) *Result {
		return job(Shard{Index: index, Of: of}, nil, []result.Run{heldRun(index)})
	}
	other := shard(2, 2)
	other.Job = "other"
	for want, shards := range map[string][]*Result{
		"no results":                      nil,
		"both hold shard 2/2":             {shard(2, 2), shard(1, 2), shard(2, 2)},
		"different jobs":                  {shard(1, 2), other},
		"the same n in --shard":           {shard(1, 2), shard(2, 3)},
		"result 1 and result 2 both hold": {shard(0, 0), shard(0, 0)},
	} {
		if _, err := result.Merge(shards); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	merged, err := result.Merge([]*Result{shard(1, 3), shard(3, 3)})
	must(t, err)
	if text := terminalText(merged); merged.ExitCode() != 3 || !strings.Contains(text, "--shard 2/3") {
		t.Errorf("a missing shard gave exit %d and\n%s", merged.ExitCode(), text)
	}
}

func TestAFlakyShardHidesNoConfirmedFinding(t *testing.T) {
	flaky, sure := job(Shard{Index: 1, Of: 2}, nil, []result.Run{violatingRun(1, twice)}),
		job(Shard{Index: 2, Of: 2}, nil, []result.Run{violatingRun(2, twice)})
	flaky.Violations[0].Flaky = true
	flaky.Finish(nil, 0)
	merged, err := result.Merge([]*Result{flaky, sure})
	must(t, err)
	if merged.Verdict != invariants.Violated {
		t.Errorf("got %s", merged.Verdict)
	}
}
