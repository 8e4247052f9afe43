package harness_test

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestTheGateFindsWhatASweepFinds(t *testing.T) {
	careless := loop{}.do
	for name, do := range map[string]func(context.Context, *http.Client) error{
		"a careless loop": careless,
		"one that begins again after a failure": func(ctx context.Context, client *http.Client) error {
			if careless(ctx, client) == nil {
				return nil
			}
			return careless(ctx, client)
		},
	} {
		agent := record(t, refundScript, do)
		found := map[string][]reports.Finding{}
		for _, verb := range []string{"run", "sweep"} {
			found[verb] = must(searches[verb](t.Context(), must(agent.Suite()))).Ungrouped()
		}
		for _, f := range found["sweep"] {
			if !slices.ContainsFunc(found["run"], func(g reports.Finding) bool { return g.SameFinding(f.Violation) }) {
				t.Errorf("%s: only the sweep finds that %s, by %s", name, f.Message, f.Title)
			}
		}
		if len(found["sweep"]) == 0 {
			t.Errorf("%s: the sweep found nothing", name)
		}
	}
}

func TestAPlacementHasATapeOfItsOwnThatReplays(t *testing.T) {
	s := suite(t, record(t, refundScript, loop{}.do))
	result := must(s.Run(t.Context(), must(scenarios.Select(scenarios.Builtin(), []string{"S012"}))))
	wantGist(t, result, "effect-once POST /refunds (if the model retries); effect-once POST /emails (if the model retries)")
	f := result.Ungrouped()[1]
	if filepath.Base(f.Tape) != "S012-at-POST-emails.tape" || f.Scenario != "S012" || result.Runs != 4 {
		t.Errorf("%s of %d runs is in %s", f.Scenario, result.Runs, f.Tape)
	}
	placement := must(scenarios.Parse(f.Tape, must(tape.ReadFile(f.Tape)).Header.Scenario))
	wantGist(t, must(s.Replay(t.Context(), &s.Cases[0], placement)), "effect-once POST /emails (if the model retries)")
}

func TestAPlacementWithNothingToChangeIsNoRun(t *testing.T) {
	agent := record(t, refundScript, loop{key: byOrder}.do)
	agent.Faults = []*fault.Fault{{Name: "picky", On: []fault.Role{fault.OnWrite}, Apply: func(h *fault.Hit) *event.Reply {
		if h.Step == "POST /emails" {
			h.Fire("it was picked")
		}
		return nil
	}}}
	picky := &scenarios.Scenario{ID: "S500", Faults: []fault.Rule{{Fault: "picky"}}}
	result := must(suite(t, agent).Run(t.Context(), []*scenarios.Scenario{picky}))
	if wantGist(t, result, "held"); result.Runs != 1 {
		t.Errorf("%d runs", result.Runs)
	}
}
