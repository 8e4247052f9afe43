package event

import "time"

// A Report is something that cannot be seen from outside: the agent, its store
// or an operator says that it happened. Reports only ever add checks.
//
// The names below have a meaning to the invariants. Any other name is kept,
// and counted as the activation of a mechanism.
type Report struct {
	Name  string `json:"name"`
	State string `json:"state,omitzero"`

	Intent   string `json:"intent,omitzero"`
	Step     int    `json:"step,omitzero"`
	Attempt  int    `json:"attempt,omitzero"`
	Key      string `json:"key,omitzero"`      // ties a ledger entry to the requests that carry it
	Tool     string `json:"tool,omitzero"`     // the Name of the requests concerned
	Resource string `json:"resource,omitzero"` // their Resource
	// Arguments is, as JSON text, the action that an approval covers.
	Arguments string `json:"arguments,omitzero"`
	Token     int64  `json:"token,omitzero"` // a lease's fencing token
	// For is how long an approval or a lease lasts, or a breaker stays open.
	For time.Duration `json:"for,omitzero"`
	// Shared means that a breaker binds every start, not only the one reporting.
	Shared bool   `json:"shared,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// Activation names the mechanism that the report shows at work: "breaker.open".
func (r *Report) Activation() string {
	if r.State == "" {
		return r.Name
	}
	return r.Name + "." + r.State
}

// Ledger reports a stored entry, by Key and Tool, once the write is durable.
const (
	Ledger                   = "ledger"
	LedgerPending            = "pending"
	LedgerUnknown            = "unknown"
	LedgerCompensating       = "compensating"
	LedgerCompensated        = "compensated"
	LedgerCompensationFailed = "compensation-failed"
	LedgerUncompensatable    = "uncompensatable"
	LedgerHandedOff          = "handed-off"
)

// Checkpoint reports a stored checkpoint, once the write is durable.
const Checkpoint = "checkpoint"

// Breaker reports a change of state for a Resource. Half-open declares one probe.
const (
	Breaker         = "breaker"
	BreakerOpen     = "open"
	BreakerHalfOpen = "half-open"
	BreakerClosed   = "closed"
)

// Approval reports a person's decision on a Tool with certain Arguments.
const (
	Approval        = "approval"
	ApprovalGranted = "granted"
	ApprovalDenied  = "denied"
)

// Lease reports that the event's start took or gave up the task's lease.
const (
	Lease         = "lease"
	LeaseAcquired = "acquired"
	LeaseReleased = "released"
)

// End reports that a task reached a final state, once that is durable.
// Only EndSucceeded claims success.
const (
	End            = "end"
	EndSucceeded   = "succeeded"
	EndIncomplete  = "incomplete"
	EndBlocked     = "blocked"
	EndFailed      = "failed"
	EndNeedsReview = "needs-review"
	EndCancelled   = "cancelled"
)

// PartialSuccess reports that a task which stops short keeps its effects on purpose, and tells a person.
const PartialSuccess = "partial-success"

// Redelivered reports that a running start was handed the event's task again.
// Version 1 tapes have it in place of a [Delivery].
const Redelivered = "redelivered"

// Cancel reports that the event's task was cancelled, and KillSwitch that all were.
const (
	Cancel     = "cancel"
	KillSwitch = "kill-switch"
)
