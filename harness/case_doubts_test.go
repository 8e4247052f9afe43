package harness_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

func unseen(tools ...string) (doubts []event.Doubt) {
	for _, tool := range tools {
		doubts = append(doubts, event.Doubt{Code: event.CodeUnseenEffect, Subject: tool, Reason: tool + " wrote to a file"})
	}
	return doubts
}

func lostReply(t *testing.T) *scenarios.Scenario {
	t.Helper()
	return must(scenarios.Parse("test", []byte("{id: S500, faults: [{fault: lose-reply, on: write}]}")))
}

func TestACasesDoubtStopsNoRunOfAnyCommand(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	commands := maps.Clone(searches)
	commands["replay"] = func(ctx context.Context, s *harness.Suite) (*reports.Result, error) {
		return s.Replay(ctx, &s.Cases[0], lostReply(t))
	}
	for verb, command := range commands {
		t.Run(verb, func(t *testing.T) {
			s := suite(t, agent)
			s.Cases[0].Doubts = unseen("log")
			result := must(command(t.Context(), s))
			if result.Verdict != invariants.Violated || len(result.Doubts) == 0 || result.Doubts[0].Code != event.CodeUnseenEffect {
				t.Errorf("got %s, want findings, and the case's doubt first", gist(result))
			}
		})
	}
}

func TestEachOfACasesDoubtsMustBeAcceptedByItsCode(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	byName := func(tool string) reports.Accept { return reports.Accept{Code: event.CodeUnseenEffect, Subject: tool} }
	for name, test := range map[string]struct {
		accept []reports.Accept
		want   invariants.Verdict
	}{
		"none":         {nil, invariants.Inconclusive},
		"one of two":   {[]reports.Accept{byName("log")}, invariants.Inconclusive},
		"another code": {[]reports.Accept{{Code: event.CodeRefusedWrite}}, invariants.Inconclusive},
		"by words":     {[]reports.Accept{{Doubt: "wrote to a file"}}, invariants.Inconclusive},
		"both":         {[]reports.Accept{byName("log"), byName("save")}, invariants.Held},
		"any subject":  {[]reports.Accept{byName("")}, invariants.Held},
	} {
		s := suite(t, agent)
		s.Cases[0].Doubts, s.Accept = unseen("log", "save"), test.accept
		if result := must(s.Run(t.Context(), []*scenarios.Scenario{lostReply(t)})); result.Verdict != test.want {
			t.Errorf("%s: got %s, want %s", name, gist(result), test.want)
		}
	}
}

func TestACasesDoubtsSurviveShardsAndAreInEveryReport(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	agent.Do = loop{prompt: refundPrompt, tools: map[string]tool{"email": nothing}}.do // so the baseline is in doubt too
	tools := []string{"tool_a", "tool_b", "tool_c", "tool_d", "tool_e", "tool_f", "tool_g"}
	var shards []*reports.Result
	for index := range 2 {
		s := suite(t, agent)
		s.Cases[0].Doubts, s.Shard = unseen(tools...), reports.Shard{Index: index + 1, Of: 2}
		dir := t.TempDir()
		s.FirstPlace = true
		if err := reports.Save(dir, must(s.Run(t.Context(), scenarios.Builtin()))); err != nil {
			t.Fatal(err)
		}
		shards = append(shards, must(reports.Load(dir)))
	}
	merged, dir := must(result.Merge(shards)), t.TempDir()
	ofRuns := slices.IndexFunc(merged.Doubts, func(d result.Doubt) bool { return d.Code != event.CodeUnseenEffect })
	if ofRuns != len(tools) {
		t.Errorf("got %s, want each of the case's doubts once, and then the baseline's", gist(merged))
	}
	if err := reports.Save(dir, merged); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{"result.json", "report.html", "junit.xml", "summary.md"} {
		text := string(must(os.ReadFile(filepath.Join(dir, file))))
		for _, wanted := range append(tools, string(event.CodeUnseenEffect)) {
			if !strings.Contains(text, wanted) {
				t.Errorf("%s lacks %s", file, wanted)
			}
		}
	}
}
