package harness

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// MainTask names the task of a case that has only one.
const MainTask = "main"

// A Target is an agent under test.
type Target struct {
	Name  string
	Cases []Case
	// LeftOut, if set, reads the agent's other recordings, which this job does not
	// play. A user's scenario or drill that is for one of them is skipped.
	LeftOut func() []*scenarios.Subject
	// Notes are told to the user with the result.
	Notes []string
}

// Close clears away what the runs of its cases shared.
func (t Target) Close() {
	for _, c := range t.Cases {
		if c.Close != nil {
			c.Close()
		}
	}
}

// A Case is one job that the agent can be given: a recording, or a workflow.
type Case struct {
	Name string
	// Header begins each run's tape. The harness adds the source, case and
	// scenario, and the wall unless the case needs its own.
	Header tape.Header
	// Tasks are all handed to every start of the agent.
	Tasks []Task
	// Doubts are about the case as a whole, and belong to no run. Every run goes
	// ahead, but the verdict cannot be held until each is accepted by its code.
	Doubts []event.Doubt
	// Redactor keeps secrets off the case's tapes; each run has a fork of it. It is nil if there are none.
	Redactor *redact.Redactor
	// Offers lists the Needs of the faults that the case can meet.
	Offers []string
	// Swept, if set, names the only faults that a sweep begins with.
	Swept []string
	// OnRequest keeps a costly case out of sweeps and of scenarios that do not
	// name it. A search tries it now and then.
	OnRequest bool
	// NoRestart leaves the agent dead after a kill.
	NoRestart bool
	// Virtual runs the case in a synctest bubble.
	Virtual bool
	// Parallel is how many runs may overlap. The default is one for each core.
	Parallel int
	// Load is set on a case that is made for drills, which have no use for Tasks.
	Load *Load
	// Open sets up one run. In virtual time it is called inside the bubble.
	Open func(*Run) (*Stage, error)
	// Close, if set, clears away what the runs shared.
	Close func()
}

// A Task is one piece of work.
type Task struct {
	ID  string
	Job event.Job
}

// A Run is one playing of a scenario, as a case sees it.
type Run struct {
	// Context ends when the run does. In virtual time it belongs to the bubble.
	Context context.Context
	// Proxy has the run's log and clock.
	Proxy *proxy.Proxy
	// Model is what the model's stand-in does after a failed tool call.
	Model event.Choice
	// Baseline marks the run with no fault that the others are fitted to. It is watched more closely.
	Baseline bool
}

// A Stage is the world of one run: it lasts through restarts, and no longer.
// Only Upstream and Launch are required.
type Stage struct {
	Upstream proxy.Upstream
	// Live returns the way to a service that is not stood in for, or nil.
	Live func(*url.URL) http.RoundTripper
	// Launch runs one start of the agent to its end, and leaves Exit.Stop to
	// the harness. An error is the harness's own trouble, never the agent's.
	// An agent in this process is launched with [InProcess].
	Launch func(*Start) (event.Exit, error)
	// Reconciles asks for one more start after healing, with the cause [event.Reconcile].
	Reconciles bool
	// Operate does what a person would, for the operator's faults that the case
	// offers. It must not wait. The harness does "reconcile" itself, as a start.
	Operate func(action, task string)
	// Finish is called after the last start, before the tasks are settled.
	Finish func() error
	Close  func()
	Floor  Floor
}

// A Start is one process of the agent.
type Start struct {
	Number int
	Cause  event.Cause
	Tasks  []Task
	// Link is its only way to the world. The harness closes it after Launch.
	Link *proxy.Link
	// Context ends, with the cause [ErrKilled], when the process must die at
	// once. By then the link has been severed.
	Context context.Context
	// Signals carries the gentler requests.
	Signals <-chan Signal
	// Excuse puts the wall off by time that a busy machine took from the process.
	Excuse func(time.Duration)
	// Expire ends the process as the wall would.
	Expire func()
}

// ErrKilled is the cause of a start's end by a fault, at the wall, or on Ctrl-C.
var ErrKilled = errors.New("killed by mishap")

// A Signal is sent to a start.
type Signal int

// The signals.
const (
	Terminate Signal = iota + 1
	Suspend
	Resume
)
