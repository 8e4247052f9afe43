package harness_test

import (
	"path/filepath"
	"testing"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
)

func TestCheckPassesOnlyATapeThatTestedSomething(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	s := suite(t, agent)
	played := must(s.Run(t.Context(), []*scenarios.Scenario{lostReply(t)}))
	if err := s.Out.Save(played); err != nil {
		t.Fatal(err)
	}
	faulted := must(filepath.Glob(filepath.Join(s.Out.Path, "S500*.tape")))

	wantGist(t, must(s.Check([]string{agent.Tape})), "doubt: nothing-exercised")
	wantGist(t, must(s.Check(faulted)), "held")
	wantGist(t, must(s.Check(append(faulted, agent.Tape))), "doubt: nothing-exercised")

	s.Invariants = []invariants.Invariant{{Name: "mine", New: func(run *invariants.Run) invariants.Checker {
		run.Exercise()
		return nil
	}}}
	wantGist(t, must(s.Check([]string{agent.Tape})), "held")
}

func TestAGoAgentsTapeSaysThatItsClockWasVirtual(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	if must(tape.ReadFile(agent.Tape)).Header.VirtualClock {
		t.Error("a recording is made in real time")
	}
	s := suite(t, agent)
	if err := s.Out.Save(must(s.Run(t.Context(), []*scenarios.Scenario{lostReply(t)}))); err != nil {
		t.Fatal(err)
	}
	played := must(filepath.Glob(filepath.Join(s.Out.Path, "S500*.tape")))
	if header := must(tape.ReadFile(played[0])).Header; !header.VirtualClock || header.EffectsObserved {
		t.Errorf("virtual clock %v, effects observed %v", header.VirtualClock, header.EffectsObserved)
	}
}
