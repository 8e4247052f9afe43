// Package reports sums up many runs and shows the result as terminal text,
// JSON, JUnit, Markdown and HTML.
package reports

import (
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Run is one judged run, as the harness hands it over.
type Run struct {
	// Order is the run's place in the whole job, the same in every shard. Of
	// the runs that show a finding, one that needs no retry by the model
	// stands for it, then the one with the fewest faults, then the first.
	Order    int64
	Case     string   // the recording or workflow
	Scenario string   // "S012", or a generated id
	Title    string   // "the reply to a write is lost"
	Faults   []string // names, in the scenario's order
	Step     string   // where the first fault fired
	// Model is what the model's stand-in did after a failed tool, if one failed.
	Model event.Choice
	// Tape is set if the run's tape was kept.
	Tape      string
	Judgement invariants.Judgement
}

// A Result is the summary of one command, or of one shard of it.
type Result struct {
	Verdict      invariants.Verdict `json:"verdict"`
	Runs         int                `json:"runs"`
	Inconclusive int                `json:"inconclusive"`
	ElapsedMS    int64              `json:"elapsed_ms"`
	Violations   []Finding          `json:"violations"`
}

// A Finding is one bug, however many runs show it.
type Finding struct {
	invariants.Violation
	Case     string   `json:"case,omitempty"`
	Scenario string   `json:"scenario"`
	Title    string   `json:"title,omitempty"`
	Faults   []string `json:"faults"`
	Tape     string   `json:"tape"`
	Repro    string   `json:"repro"`
}
