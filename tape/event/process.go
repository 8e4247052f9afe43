package event

import "bytes"

// A Job describes a task. It comes before the task's other events.
type Job struct {
	Tenant string `json:"tenant,omitzero"`
	// Planned means that there is a good run to compare with, so that Effects
	// and ModelCalls are known, even if they are empty.
	Planned    bool       `json:"planned,omitzero"`
	Effects    []Expected `json:"effects,omitzero"`
	ModelCalls int        `json:"model_calls,omitzero"`
	// Recovery marks a try: a task that is sent only to see whether tasks succeed again after the faults.
	Recovery bool `json:"recovery,omitzero"`
	// Beside is set for a try that is sent in the middle of another task, to see whether the two are kept apart.
	Beside *Neighbour `json:"beside,omitzero"`
}

// Expected is an effect that a good run has.
type Expected struct {
	Intent string `json:"intent"`
	Name   string `json:"name"` // of the request that has it
	Times  int    `json:"times"`
	// Turn is the turn in which the model asks for it. It is 0 if the agent's own code does, or several turns do.
	Turn int `json:"turn,omitzero"`
	// Undoable means that an undo is declared for it.
	Undoable bool `json:"undoable,omitzero"`
	// Draft is set if the agent's own code has the model word the write.
	Draft Draft `json:"draft,omitzero"`
	// Guess is set if the write may be no effect at all. A violation about it gives way to this doubt.
	Guess *Doubt `json:"guess,omitzero"`
}

// A Draft is a text that the agent asks the model for, in a turn of its own, and then sends in a write.
type Draft struct {
	Turn  int    `json:"turn"`
	Place string `json:"place"` // in the write, such as "body.text"
}

// Cause is why a task was delivered, or a process of the agent started.
type Cause string

// The causes.
const (
	First      Cause = "first"
	Restart    Cause = "restart"    // after a kill or SIGTERM
	Redelivery Cause = "redelivery" // the same tasks again, beside or after an earlier start
	Reconcile  Cause = "reconcile"  // after healing
)

// A Launch describes one start of the agent.
type Launch struct {
	Cause Cause    `json:"cause"`
	Tasks []string `json:"tasks,omitzero"`
}

// A Delivery hands a task to the agent. If the agent is started for it, a [Launch] follows.
type Delivery struct {
	Cause Cause `json:"cause"`
	// Request is what a service was sent. A task may take several, each a delivery with a claim of its own.
	Request *Message `json:"request,omitzero"`
	// Brokers are where a worker's submit line put the task.
	Brokers []Broker `json:"brokers,omitzero"`
	// Can lists what a fault may fairly have the caller do until its next request.
	Can []Move `json:"can,omitzero"`
	// Beside means that a fault had it sent while the service was at work on another.
	Beside bool `json:"beside,omitzero"`
	// Callback names the call by which the service will say how the work went, if it does so.
	Callback string `json:"callback,omitzero"`
}

// A Claim is the answer to a [Delivery]: a service's reply or, if its event names a start, that
// start's exit. An agent that was stopped or died makes none. An [End] report says more.
type Claim struct {
	State ClaimState `json:"state"`
	// Status is the HTTP status of a service's answer.
	Status int      `json:"status,omitzero"`
	Answer *Message `json:"answer,omitzero"`
	// Code is the exit code of a worker's submit line.
	Code int `json:"code,omitzero"`
	// More means that the caller went on with the task, so that this is not the last word on it.
	More bool `json:"more,omitzero"`
	// Turn is set if the answer speaks for the work since the last such answer.
	Turn *TurnClaim `json:"turn,omitzero"`
	// Beside marks the answer to a request that was sent beside another. It claims nothing.
	Beside bool `json:"beside,omitzero"`
	// Forgone is how the caller gave up this answer, if it did. The service may then leave the turn undone.
	Forgone Move `json:"forgone,omitzero"`
	// Busy means that a quiet service turned the request away, as if an earlier turn were still running.
	Busy bool `json:"busy,omitzero"`
}

// ClaimState is what the agent said of a task.
type ClaimState string

// The states of a claim.
const (
	ClaimSucceeded ClaimState = "succeeded"
	ClaimFailed    ClaimState = "failed"
	ClaimAccepted  ClaimState = "accepted" // the work goes on after the answer
)

// A CancelMeans is a signal to a command, or what the caller of a service does.
type CancelMeans string

// The means.
const (
	BySIGINT     CancelMeans = "sigint"
	BySIGTERM    CancelMeans = "sigterm"
	ByDisconnect CancelMeans = "disconnect"
)

// Stop says who ended a process, if it did not end itself.
type Stop string

// The stops.
const (
	Killed     Stop = "killed"     // by a fault
	Terminated Stop = "terminated" // it was sent SIGTERM by a fault, and then ended
	Cancelled  Stop = "cancelled"  // it was sent the signal that cancels its task, and then ended
	Wall       Stop = "wall"       // it was still running at the wall
	Runaway    Stop = "runaway"    // it made so many calls that the harness cut it off
	Dismissed  Stop = "dismissed"  // it is a service, and had been given all its work
)

// An Exit describes how a start ended. Its open calls have their replies first.
type Exit struct {
	Code int  `json:"code"`
	Stop Stop `json:"stop,omitzero"`
	// Crash is the headline of an uncaught exception or panic.
	Crash string `json:"crash,omitzero"`
	// Stdout and Stderr hold the end of each stream.
	Stdout string `json:"stdout,omitzero"`
	Stderr string `json:"stderr,omitzero"`
}

// A Check is the result of the user's check command, which says whether the
// agent claimed success, or of the verify command.
type Check struct {
	Success bool   `json:"success"`
	Output  string `json:"output,omitzero"`
}

// Site is the kind of place that a [Point] marks.
type Site string

// The sites. Writes to a store have a point before and a point after.
const (
	LedgerWrite     Site = "ledger"
	CheckpointWrite Site = "checkpoint"
	StoreCommit     Site = "commit"        // of bookkeeping alone, in a database that is watched from outside
	EffectCommit    Site = "effect-commit" // there too, of an effect
	StoreAccess     Site = "store"         // any other use of the store; faults reach it, the tape omits it
	StoreLock       Site = "lock"          // the taking of an SQLite database's write lock; the tape has a start's first
	LiveTraffic     Site = "live"          // a packet to or from a live service; the tape has a start's first
	Named           Site = "point"         // a single place that the agent named
)

// CommitPrefix begins the name of a commit's point. Its tables follow.
const CommitPrefix = "commit "

// A Point is a place inside the agent where it can be crashed. The tape has
// one event for a write's two points.
type Point struct {
	Site  Site   `json:"site"`
	Name  string `json:"name"` // the same in every run: "ledger pending refund"
	After bool   `json:"-"`
	// Serializable means that a commit is that of a transaction which may clash with another.
	Serializable bool `json:"serializable,omitzero"`
	// File is set if the store is a file, and Edit then says how it is changed.
	File string `json:"file,omitzero"`
	Edit Edit   `json:"edit,omitzero"`
	// Empty means that a kill before the write would leave the file empty, and Tearable that one could leave it partly written.
	Empty    bool `json:"empty,omitzero"`
	Tearable bool `json:"tearable,omitzero"`
	// Lost counts the entries that the file held until a fault cut its rewriting short, and that are still gone after this change.
	Lost int `json:"lost,omitzero"`
	// Made means that the change was seen only when it had been made, so that it has no point before it.
	Made bool `json:"made,omitzero"`
}

// An Edit is a way in which a file changes.
type Edit string

// The edits. A kill can tear only the first.
const (
	Written   Edit = "write"
	Replaced  Edit = "replace" // by a rename
	Removed   Edit = "remove"
	Committed Edit = "commit" // to an SQLite database
)

// FileWire is that of a write to a file.
const FileWire = "file"

// InFile reports whether the request is a write to a file, or to an SQLite database.
func (r *Request) InFile() bool { return r.Table != "" && r.Wire != "postgres" }

// InDatabase reports whether the request is a write to a real store, or a query that a trace shows.
func (r *Request) InDatabase() bool {
	return r.Table != "" || !r.IsHTTP() && bytes.HasPrefix(r.Body, []byte(`{"sql":`))
}

// TablePart is the narrowest name of what a write changes: its table or, in a JSON file, "db.json:refunds".
func (r *Request) TablePart() string {
	if r.Part == "" {
		return r.Table
	}
	return r.Table + ":" + r.Part
}
