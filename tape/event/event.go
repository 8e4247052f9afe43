// Package event defines what a tape is made of.
//
// One call is up to four events: its request, any faults, what the upstream
// did, and the reply that the agent was given. The last two are kept apart
// because most bugs live in the gap between them.
package event

import "time"

// Kind says which payload of an [Event] is set.
type Kind string

// The kinds of event.
const (
	KindTask     Kind = "task"     // Job: a task arrived
	KindDelivery Kind = "delivery" // Delivery: Task was handed to the agent
	KindClaim    Kind = "claim"    // Claim: the agent's answer to a delivery of Task
	KindStart    Kind = "start"    // Launch: a process of the agent began
	KindRequest  Kind = "request"  // Request: a call reached the proxy
	KindFault    Kind = "fault"    // Fault: a fault fired
	KindUpstream Kind = "upstream" // Outcome: what the upstream did
	KindReply    Kind = "reply"    // Reply: what the agent was told; one per request
	KindPoint    Kind = "point"    // Point: the agent reached a crash point
	KindReport   Kind = "report"   // Report: the agent's, or an operator's, own account
	KindExit     Kind = "exit"     // Exit: a process of the agent ended
	KindCheck    Kind = "check"    // Check: the user's check command ran
	KindVerify   Kind = "verify"   // Check: the user's verify command ran
	KindOrphan   Kind = "orphan"   // Text: a process or goroutine outlived its start
	KindTouch    Kind = "touch"    // Touch: the agent did something to the world that is no call
	KindPhase    Kind = "phase"    // Text: a drill entered this phase
	KindHeal     Kind = "heal"     // every fault has stopped
	KindSettled  Kind = "settled"  // Task has had its reconciliation; nothing more will happen to it
	KindDoubt    Kind = "doubt"    // Doubt: the run cannot be judged in full
	KindClose    Kind = "close"    // the last event; a tape without it was cut
)

// An Event is one numbered line of a tape. It is not changed once it is on one.
type Event struct {
	N    int           `json:"n"` // counted from 1
	At   time.Duration `json:"t"` // since the run began, on the agent's clock
	Kind Kind          `json:"kind"`
	// Task is empty for an event that concerns a whole start or the whole run.
	Task  string `json:"task,omitzero"`
	Start int    `json:"start,omitzero"` // counted from 1; 0 is the harness or an operator
	Call  int    `json:"call,omitzero"`  // N of the request that this event belongs to

	Job      *Job      `json:"job,omitzero"`
	Delivery *Delivery `json:"delivery,omitzero"`
	Claim    *Claim    `json:"claim,omitzero"`
	Launch   *Launch   `json:"launch,omitzero"`
	Request  *Request  `json:"request,omitzero"`
	Fault    *Fault    `json:"fault,omitzero"`
	Outcome  *Outcome  `json:"outcome,omitzero"`
	Reply    *Reply    `json:"reply,omitzero"`
	Point    *Point    `json:"point,omitzero"`
	Report   *Report   `json:"report,omitzero"`
	Exit     *Exit     `json:"exit,omitzero"`
	Check    *Check    `json:"check,omitzero"`
	Touch    *Touch    `json:"touch,omitzero"`
	Doubt    *Doubt    `json:"doubt,omitzero"`
	Text     string    `json:"text,omitzero"`
}

// Payload gives the JSON key of the payload that the event's kind has, if any,
// and reports whether the event is whole: of a known kind, and with that payload.
func (e *Event) Payload() (key string, whole bool) {
	switch e.Kind {
	case KindTask:
		return "job", e.Job != nil
	case KindDelivery:
		return "delivery", e.Delivery != nil
	case KindClaim:
		return "claim", e.Claim != nil
	case KindStart:
		return "launch", e.Launch != nil
	case KindRequest:
		return "request", e.Request != nil
	case KindFault:
		return "fault", e.Fault != nil
	case KindUpstream:
		return "outcome", e.Outcome != nil
	case KindReply:
		return "reply", e.Reply != nil
	case KindPoint:
		return "point", e.Point != nil
	case KindReport:
		return "report", e.Report != nil
	case KindExit:
		return "exit", e.Exit != nil
	case KindCheck, KindVerify:
		return "check", e.Check != nil
	case KindTouch:
		return "touch", e.Touch != nil
	case KindDoubt:
		return "doubt", e.Doubt != nil
	case KindOrphan, KindPhase, KindHeal, KindSettled, KindClose:
		return "", true
	}
	return "", false
}

// A Fault records that an injected fault fired.
type Fault struct {
	Name string `json:"name"`
	// Rule is the fault's place in the scenario's list, counted from 1.
	Rule int    `json:"rule,omitzero"`
	Step string `json:"step,omitzero"` // the call or point that it hit
	// Detail completes the line "fault lose-reply: the agent saw a reset".
	Detail string    `json:"detail,omitzero"`
	Leaves Aftermath `json:"leaves,omitzero"`
	// Passing means that it troubles one call, once and briefly, so that a second attempt would work.
	Passing bool `json:"passing,omitzero"`
}

// PassingFault stands, among what an agent survives, for any one fault that is Passing.
const PassingFault = "passing-fault"

// An Aftermath is a state that a fault leaves behind, and that no other event shows.
type Aftermath string

// The aftermaths.
const (
	ProcessFrozen Aftermath = "process-frozen"  // the agent was stopped for a while, through no fault of its own
	PeerDead      Aftermath = "peer-dead"       // the process that served the call has gone
	WriteInFlight Aftermath = "write-in-flight" // the service has taken the call in, and will finish it later
	WriteErred    Aftermath = "write-erred"     // the service carries the call out, and then fails
	TokenExpired  Aftermath = "token-expired"   // no service takes the call's access token any more
	Deployed      Aftermath = "deployed"        // a service was told to stop, and owes its callers an orderly end
)

// A Doubt makes a run inconclusive, unless it has already broken an invariant.
type Doubt struct {
	// Code names the kind of doubt, and stays the same when the wording changes.
	Code Code `json:"code,omitzero"`
	// Subject is the tool, call or address that it is about, if there is one.
	Subject string `json:"subject,omitzero"`
	Reason  string `json:"reason"`
	Remedy  string `json:"remedy,omitzero"`
	// Voids means that nothing later is evidence: for the event's task, or
	// for the run if it names none.
	Voids bool `json:"voids,omitzero"`
}
