// Package result sums up many runs: it groups their violations into findings,
// applies what the team has accepted, gives the verdict, merges shards and
// measures drills.
package result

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
	// Strikes lists where its faults fired, each place once.
	Strikes []Strike
	// Model is what the model's stand-in did after a failed tool, if one failed.
	Model event.Choice
	// Tape is set if the run's tape was kept.
	Tape      string
	Judgement invariants.Judgement
}

// A Result is the summary of one command, or of one shard of it. Make one
// with [New], add its runs in any order, and then call [Result.Finish].
// It is not safe for concurrent use.
type Result struct {
	Verdict invariants.Verdict `json:"verdict"`
	Runs    int                `json:"runs"`
	// Inconclusive counts the runs that could not be judged, accepted ones aside.
	Inconclusive int   `json:"inconclusive"`
	ElapsedMS    int64 `json:"elapsed_ms"`
	// Violating counts the runs that broke any invariant.
	Violating int `json:"violating"`

	Verb   string `json:"verb"`
	Target string `json:"target"`
	// Job is a fingerprint of the work, the same in all its shards.
	Job   string `json:"job,omitempty"`
	Shard Shard  `json:"shard,omitzero"`
	// Missing lists the shards that a merged result lacks.
	Missing []int `json:"missing_shards,omitempty"`
	// Interrupted means that the job was stopped before its end. It cannot have held.
	Interrupted bool `json:"interrupted,omitempty"`
	// Play is a shell line that plays any square, given its scenario in place of the first {}.
	Play string `json:"play,omitempty"`

	Invariants []Coverage `json:"invariants"`
	// Violations holds every finding until Finish moves some to Flaky and Accepted, and groups the rest.
	Violations     []Finding   `json:"violations"`
	Flaky          []Finding   `json:"flaky"`
	Accepted       []Finding   `json:"accepted"`
	Doubts         []Doubt     `json:"doubts"`
	AcceptedDoubts []Doubt     `json:"accepted_doubts"`
	Stale          []Accept    `json:"stale_accepts"`
	Skipped        []Skipped   `json:"skipped"`
	Mechanisms     []Mechanism `json:"mechanisms"`
	// Slowest is set if a timeout of the agent's own ended a silence in any run.
	Slowest *Recovery `json:"slowest_recovery,omitempty"`
	// GaveUp lists the single passing faults after which an agent that declares no `survives` gave up.
	GaveUp []GiveUp `json:"gave_up"`
	// Notes are things that the user should know.
	Notes []string `json:"notes"`
	// Reached and Unreached are the states that a search did and did not get to.
	Reached    []string    `json:"reached"`
	Unreached  []string    `json:"unreached"`
	Drills     []Drill     `json:"drills"`
	Comparison *Comparison `json:"baseline,omitempty"`
	Cells      []Cell      `json:"-"`
	Map        Map         `json:"-"`
	// Tasks are those that broke an invariant or are in doubt, out of TaskCount on the tapes of many that were checked.
	Tasks     []Task `json:"tasks"`
	TaskCount int    `json:"task_count,omitempty"`
	// Incidents say what came of each that was distilled.
	Incidents []Incident `json:"incidents"`

	// Accept is what Finish was given, and Folder is where the result was saved or loaded.
	Accept []Accept `json:"-"`
	Folder string   `json:"-"`

	places places
}

// A Shard is one of several parts of a job, counted from 1. The zero value is
// the whole job.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// When a finding happens.
const (
	Always         = "always"
	IfModelRetries = "if the model retries"
)

// A Finding is one bug, however many runs show it.
type Finding struct {
	invariants.Violation
	Case     string   `json:"case,omitempty"`
	Scenario string   `json:"scenario"`
	Title    string   `json:"title,omitempty"`
	Faults   []string `json:"faults"`
	Tape     string   `json:"tape"`
	Repro    string   `json:"repro"`

	// ID stands for the invariant, code, subject and cause, in every shard and job.
	ID   string `json:"id"`
	Runs int    `json:"runs"`
	When string `json:"when"`
	// ShownBy lists the faults that show the finding with no other's help.
	ShownBy []string `json:"shown_by"`
	// Order, Model and Unshrunk, its number of faults, describe the run that
	// stands for the finding.
	Order    int64        `json:"order"`
	Model    event.Choice `json:"model,omitempty"`
	Unshrunk int          `json:"unshrunk_faults"`
	// Flaky means that it did not recur when its run was repeated.
	Flaky bool `json:"flaky,omitempty"`
	// Accepted is the team's reason for living with it.
	Accepted string `json:"accepted,omitempty"`
	// Also has the other calls and ways in which the same bug shows, and then its consequences.
	Also []Finding `json:"also,omitempty"`
}

// NotExercised is the status of an invariant that no run tested.
const NotExercised = "not-exercised"

// Coverage says how well one invariant was tested, in runs.
type Coverage struct {
	Name      string `json:"name"`
	Status    string `json:"status"` // held, violated or not-exercised
	Exercised int    `json:"exercised"`
	Violated  int    `json:"violated"`
	Promise   string `json:"promise,omitempty"`
	Needs     string `json:"needs,omitempty"`
}

// A Mechanism is a safeguard of the agent's, with the share of runs that it fired in.
type Mechanism struct {
	Name       string  `json:"name"`
	Runs       int     `json:"runs"`
	Rate       float64 `json:"rate"`
	NeverFired bool    `json:"never_fired,omitempty"`
}

// A Recovery is the time that one run lost to silent calls, until the agent's own timeouts ended them.
type Recovery struct {
	MS       int64  `json:"ms"`
	Scenario string `json:"scenario"`
	// Call is the one that was waited for longest, and TimeoutMS how long that was.
	Call      string `json:"call"`
	TimeoutMS int64  `json:"timeout_ms"`
	Order     int64  `json:"order"`
}

// A GiveUp is a call, and the faults of which one there was enough to end the task.
type GiveUp struct {
	Call   string   `json:"call"`
	Faults []string `json:"faults"`
}

// Skipped is a scenario that needs something the agent lacks.
type Skipped struct {
	Scenario string `json:"scenario"`
	Title    string `json:"title,omitempty"`
	Reason   string `json:"reason"`
}

// A Cell sums up the runs of one case whose first fault and its step agree.
// Cells count what was tested, and retested since a baseline.
type Cell struct {
	Case  string `json:"case,omitempty"`
	Step  string `json:"step,omitempty"`
	Fault string `json:"fault,omitempty"`
	Runs  int    `json:"runs"`
	First int64  `json:"first"` // the lowest order
	// Outcome is the worst verdict; Scenario and Order name the first run with it.
	Outcome  invariants.Verdict `json:"outcome"`
	Scenario string             `json:"scenario"`
	Order    int64              `json:"order"`
	// Shows holds the ids of the runs' findings and doubts.
	Shows []string `json:"shows,omitempty"`
}
