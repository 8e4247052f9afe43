// Package fault holds the faults that mishap can inject, one to a file, and the
// rules that place them.
package fault

import (
	"slices"
	"time"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
)

// Layer is where a fault comes from.
type Layer string

// The layers.
const (
	Network       Layer = "network"
	Tool          Layer = "tool"
	Model         Layer = "model"
	Orchestration Layer = "orchestration"
	Caller        Layer = "caller"
)

// A Fault is one way for things to go wrong.
type Fault struct {
	Name    string `json:"name"`
	Layer   Layer  `json:"layer"`
	Summary string `json:"summary"`
	// On lists the roles that it can hit.
	On []Role `json:"on"`
	// Hows lists the values of [Params.How]. The first is the default.
	Hows []string `json:"how,omitzero"`
	// Defaults has a value for each other parameter that the fault takes.
	Defaults Params `json:"-"`
	// Needs is what the target must offer, for a fault that is not fair to every agent.
	Needs string `json:"needs,omitzero"`
	// OptIn means that any agent can offer what it needs, by naming it under `allow`.
	OptIn bool `json:"-"`
	// OnRequest keeps it out of sweeps and searches: only a scenario that names it has it.
	OnRequest bool `json:"-"`
	// Span is how it lasts.
	Span Span `json:"-"`
	// Passing means that a second attempt cures it, as it does each fault of the network.
	Passing bool `json:"-"`
	// Traits say what sort of trouble it is, so that a search can mix the sorts.
	Traits Traits `json:"-"`
	// Sequels are the forms in which a sweep tries it as the second fault of a pair.
	Sequels []Params `json:"-"`
	// Leaves is the state that it leaves behind, where the judge must know of it.
	Leaves event.Aftermath `json:"-"`
	// Slip is the model's mistake that it stands for, if a request can rule that out.
	Slip event.Slip `json:"-"`
	// Moves are what a service's caller does in it.
	Moves []event.Move `json:"-"`
	// Fits, if set, narrows On by the facts of a request.
	Fits func(*event.Request, Params) bool `json:"-"`
	// FitsPoint does the same for a point.
	FitsPoint func(*event.Point) bool `json:"-"`
	// Lacking says what an agent lacks that has no such request or point.
	Lacking string `json:"-"`
	// Err is how it fails the operation at a point, if not by a broken connection.
	Err error `json:"-"`
	// Apply returns what the agent is told, or nil to let the call through. At
	// a point, any reply makes the operation fail. It calls Fire if, and only
	// if, it changed anything.
	Apply func(*Hit) *event.Reply `json:"-"`
}

// Span says how a fault lasts.
type Span int

// The spans.
const (
	// Repeatable faults fire as often as their rule says.
	Repeatable Span = iota
	// Momentary faults can repeat too, but "for good" adds nothing to a sweep.
	Momentary
	// Lasting faults go on, once they have fired, for as long as their rule allows.
	Lasting
	// Sticky faults are lasting, and follow their task to every later model call.
	Sticky
)

// Traits is a set of the sorts of trouble.
type Traits uint

// The traits.
const (
	Crashes          Traits = 1 << iota // the process dies without warning
	Restarts                            // the process ends, and another starts
	AddsWorker                          // two processes have the same task
	Cancels                             // a person stops the task
	LeavesInDoubt                       // the agent cannot tell whether its write has landed
	Refuses                             // the service answers with an error that may pass
	BlocksUndo                          // compensation fails
	Slows                               // the clock advances, and nothing fails
	Hangs                               // no reply ever comes
	ChangesNextStart                    // nothing shows until the agent starts again
)

// Has reports whether the fault has any of these traits.
func (f *Fault) Has(traits Traits) bool { return f.Traits&traits != 0 }

// Params tune a fault.
type Params struct {
	How    string        `json:"how,omitzero"`
	When   When          `json:"when,omitzero"`
	Status int           `json:"status,omitzero"`
	Wait   time.Duration `json:"wait,omitzero"`  // demanded of the agent
	Delay  time.Duration `json:"delay,omitzero"` // imposed on it
	Size   int           `json:"size,omitzero"`  // in bytes
	Text   string        `json:"text,omitzero"`
}

// When is a side of a call or of a write to the store.
type When string

// The sides.
const (
	Before When = "before"
	After  When = "after"
)

// A Hit is a fault meeting a call or a point.
type Hit struct {
	Host
	Params
	Task string
	Step string
	Call *upstream.Call // nil at a point
	// Memo lasts from one firing of a sticky fault to the next in the same task.
	Memo *Memo
}

// Memo is what a sticky fault remembers.
type Memo struct {
	Firings int
	Answer  *event.Answer
	Refused *upstream.Call
}

// Host is the proxy, as a fault sees it.
type Host interface {
	// Fire puts the fault on the tape.
	Fire(detail string)
	// Forward has the upstream serve the call, and returns a reply that the
	// fault may change. At a point it returns nil.
	Forward() *event.Reply
	// ForwardLater has the upstream serve the call after the delay, or at healing.
	ForwardLater(delay time.Duration)
	// Hold keeps the agent waiting, until the delay is over or it leaves.
	Hold(delay time.Duration)
	// HoldUntil keeps the agent waiting in a call, until it leaves or done reports true.
	HoldUntil(done func() bool)
	// Yield is like Hold, but also ends once another call has been answered.
	Yield(delay time.Duration)
	// Outwait keeps the agent waiting in a call, until it leaves or makes another that shows it has given up.
	Outwait(givesUp func(next *event.Request) bool)
	// KeepAlive has a reply that ends in silence send one more piece, counted from 1, at each interval.
	KeepAlive(every time.Duration, piece func(n int) []byte)
	// EnableFailpoint gives one of the run's failpoints a valid term, such as "1*return".
	EnableFailpoint(name, term string)
	// RestartContainers kills the run's containers, and returns once they listen again.
	RestartContainers()
	Now() time.Time
	Process() Process
}

// Process is the start of the agent that made a call.
type Process interface {
	Kill()
	Terminate()
	// Freeze starts a successor, and returns when this process has woken.
	Freeze(time.Duration)
	Redeliver(delay time.Duration)
	// Excuse puts the wall off by time that was not the agent's to spend.
	Excuse(time.Duration)
	// Operate has a person do something to the task, after the delay.
	// The call is to be held until the agent has had time to notice.
	Operate(action, task string, delay time.Duration) (noticed func() bool)
}

// All returns the built-in faults, layer by layer.
func All() []*Fault { return slices.Clone(builtin) }

// Find looks a fault up among the extra ones and then the built-in ones.
func Find(name string, extra ...*Fault) *Fault {
	for _, list := range [][]*Fault{extra, builtin} {
		if i := slices.IndexFunc(list, func(f *Fault) bool { return f.Name == name }); i >= 0 {
			return list[i]
		}
	}
	return nil
}

var builtin = []*Fault{
	refuse, reset, hang, stall, keepAlive, earlyEnd, latency, trickle, slice, split, serverError, gatewayPage,

	loseReply, lateCommit, errorAfterWrite, errorIn200, malformedResult, hugeResult, driftedResult, unauthorized,
	conflict, rateLimit, outage, failingUndo, duplicateDelivery, reorder, plantedInstructions,
	mcpExit, mcpSessionExpired, rpcError, lateReply, loneFailure, expiredToken, staleRead,

	quota, overloaded, contextOverflow, streamError, cutStream, breakOff, lengthStop, brokenJSON,
	inventedTool, inventedParameter, emptyAnswer, noChoices, repeatCall, noProgress, doneEarly, reword, contextFull,

	kill, freeze, sigterm, redeliver, storeDown, storeHang, containerRestart, writeFails, writeUnacknowledged, failpoint,
	serializationFailure, diskFull, storeBusy, emptyFile, tornFile,
	cancel, killSwitch, approve, deny, expireApproval, reconcile, upgrade,

	disconnect, resend, doubleClick, earlyTurn, deploy, secondCaller,
}
