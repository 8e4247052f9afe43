package search_test

import (
	"slices"
	"testing"

	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const noisyDrill = `
id: D500
rate: 1
converge: 2m
phases:
  - {name: fault, for: 5s, faults: [{fault: server-error, on: model, times: 1}]}
  - {name: fault, for: 5s, faults: [{fault: rate-limit, on: model, times: 1}, {fault: lose-reply, on: write, every: 2}]}
`

func TestAVirtualDrillIsCutDownToTheFaultsThatItsFindingNeeds(t *testing.T) {
	s := &search.Suite{
		CaseSet: must(reference.DrillTarget(reference.Options{Defect: "no-key"})),
		Out:     must(output.Open(t.TempDir())),
	}
	defer s.Out.Close()
	drill := must(scenarios.ParseDrill("noisy", []byte(noisyDrill)))
	findings := must(s.Drill(t.Context(), []*scenarios.Drill{drill}, search.Pace{})).Violations
	i := slices.IndexFunc(findings, func(f reports.Finding) bool { return f.Invariant == "effect-once" })
	if i < 0 || !slices.Equal(findings[i].Faults, []string{"lose-reply"}) {
		t.Fatalf("got %+v", findings)
	}

	shrunk := must(scenarios.ParseDrill("shrunk", must(tape.ReadFile(findings[i].Tape)).Header.Drill))
	again := must(s.ReplayDrill(t.Context(), shrunk)).Violations
	same := func(f reports.Finding) bool { return f.ID == findings[i].ID }
	if !slices.Equal(shrunk.Names(), findings[i].Faults) || !slices.ContainsFunc(again, same) {
		t.Errorf("its tape has the faults %v, and shows %+v", shrunk.Names(), again)
	}
}
