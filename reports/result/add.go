package result

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

// New starts the summary of a command. Mechanisms are the activations
// that a thorough test should show.
func New(verb, target string, all []invariants.Invariant, mechanisms []string) *Result {
	r := &Result{Verb: verb, Target: target}
	for _, invariant := range all {
		r.foldCoverage(Coverage{Name: invariant.Name, Promise: invariant.Promise, Needs: invariant.Needs})
	}
	for _, name := range mechanisms {
		r.foldMechanism(Mechanism{Name: name})
	}
	return r
}

// Add counts a run. It returns copies of the findings that no earlier run
// showed; the findings themselves are in r.Violations.
func (r *Result) Add(run Run) (fresh []*Finding) {
	judgement := &run.Judgement
	r.Runs++
	cell := Cell{
		Case: run.Case, Step: run.Step, Runs: 1, First: run.Order,
		Outcome: invariants.Held, Scenario: run.Scenario, Order: run.Order,
	}
	if len(run.Faults) > 0 {
		cell.Fault = run.Faults[0]
	}
	for _, name := range judgement.Exercised {
		r.foldCoverage(Coverage{Name: name, Exercised: 1})
	}
	for _, name := range judgement.Activations {
		r.foldMechanism(Mechanism{Name: name, Runs: 1})
	}
	if slow := judgement.Recovery; slow.Took > 0 {
		r.foldRecovery(&Recovery{
			MS: slow.Took.Milliseconds(), Call: slow.Call, TimeoutMS: slow.Timeout.Milliseconds(),
			Scenario: run.Scenario, Order: run.Order,
		})
	}
	if g := judgement.GaveUp; g != nil && judgement.Verdict != invariants.Inconclusive {
		r.foldGiveUp(GiveUp{Call: g.Call, Faults: []string{g.Fault}})
	}

	switch {
	case len(judgement.Violations) > 0:
		r.Violating++
		r.countBroken(judgement)
		cell.Outcome = invariants.Violated
		for _, finding := range findingsOf(&run) {
			cell.Shows = union(cell.Shows, []string{finding.ID})
			if r.foldFinding(finding) {
				fresh = append(fresh, &finding)
			}
		}
	case judgement.Verdict != invariants.Held:
		r.Inconclusive++
		doubt := doubtOf(&run)
		cell.Outcome = invariants.Inconclusive
		cell.Shows = []string{doubt.ID}
		r.foldDoubt(doubt)
	}
	r.foldCell(cell)
	r.mark(&run)
	return fresh
}

// Skip notes that a scenario was not run, and why.
func (r *Result) Skip(scenario, title, reason string) {
	r.Skipped = append(r.Skipped, Skipped{scenario, title, reason})
}

// countBroken counts the run once against each invariant that it broke.
// Breaking an invariant exercises it, whatever its checker said.
func (r *Result) countBroken(judgement *invariants.Judgement) {
	var broken []string
	for _, violation := range judgement.Violations {
		broken = union(broken, []string{violation.Invariant})
	}
	for _, name := range broken {
		coverage := Coverage{Name: name, Violated: 1}
		if !slices.Contains(judgement.Exercised, name) {
			coverage.Exercised = 1
		}
		r.foldCoverage(coverage)
	}
}

// findingsOf makes a finding of the first violation of each kind.
func findingsOf(run *Run) []Finding {
	when := Always
	if run.Model == event.Retries {
		when = IfModelRetries
	}
	shownBy := union(nil, run.Faults)
	if len(shownBy) > 1 {
		shownBy = nil
	}
	var findings []Finding
	seen := map[string]bool{}
	for _, violation := range run.Judgement.Violations {
		id := idOf(findingPrefix, violation.Invariant, string(violation.Code), violation.Subject, violation.Cause)
		if seen[id] {
			continue
		}
		seen[id] = true
		findings = append(findings, Finding{
			Violation: violation, ID: id, Runs: 1, When: when, ShownBy: shownBy,
			Case: run.Case, Scenario: run.Scenario, Title: run.Title, Tape: run.Tape,
			Faults: slices.Clone(run.Faults), Unshrunk: len(run.Faults), Order: run.Order, Model: run.Model,
		})
	}
	return findings
}

func idOf(prefix string, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return prefix + hex.EncodeToString(sum[:6])
}

// An id's first letter says what it names.
const (
	findingPrefix = "f"
	doubtPrefix   = "d"
)

func isDoubtID(id string) bool { return strings.HasPrefix(id, doubtPrefix) }
