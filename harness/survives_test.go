package harness_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestGivingUpIsListedUntilItIsDeclaredAway(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	const fault = "{fault: server-error, on: model"
	result := play(t, agent, fault+"}")
	var shown bytes.Buffer
	reports.NewTerminal(&shown).Result(result)
	if result.ExitCode() != 0 || len(result.GaveUp) != 1 || !strings.Contains(shown.String(), "(server-error)") {
		t.Errorf("got %+v, shown as\n%s", result.GaveUp, &shown)
	}

	for _, entry := range []string{event.PassingFault, "server-error"} {
		agent.Rules.Survives = []string{entry}
		result = play(t, agent, fault+"}")
		if len(result.Violations) != 1 || result.Violations[0].Code != "gave-up" || len(result.GaveUp) > 0 {
			t.Errorf("%s: got %+v and %+v", entry, result.Violations, result.GaveUp)
		}
	}
	agent.Rules.Survives = []string{event.PassingFault}
	wantGist(t, play(t, agent, fault+", times: forever}"), "held")
}

func TestSurvivesNamesOnlyWhatCanBeSurvived(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	for entry, want := range map[string]string{"passing-faults": "did you mean passing-fault", "outage": "name a scenario"} {
		agent.Rules.Survives = []string{"kill", "S028", entry}
		if _, err := agent.Suite(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}
