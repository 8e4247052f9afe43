// Package runner makes one run: it delivers tasks to a target as a queue would,
// puts faults in force, and watches each start of the agent.
//
// A [Case] opens a [Target] for each run, and a [Script] says what happens to it.
package runner

import (
	"context"
	"slices"

	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

const (
	// MainTask names the task of a case that has only one.
	MainTask = "main"
	// UsualRestarts is the value of [Case.Restarts] for an agent that is restarted.
	UsualRestarts = 20
	// manyTasks is the most that a case can have without being costly.
	manyTasks = 100
)

// A CaseSet is an agent under test, with all the work that it can be given.
type CaseSet struct {
	Name  string
	Cases []Case
	// LeftOut, if set, reads the agent's other recordings, which this job does not
	// play. A user's scenario or drill that is for one of them is skipped.
	LeftOut func() []*scenarios.Subject
	// Notes are told to the user with the result.
	Notes []string
}

// Close clears away what the runs of its cases shared.
func (s CaseSet) Close() {
	for _, c := range s.Cases {
		if c.Close != nil {
			c.Close()
		}
	}
}

// A Case is one piece of work for the agent: a recording, or a workflow.
type Case struct {
	Name string
	// Header begins each run's tape. A run adds the source, case and
	// scenario, and the wall unless the case needs its own.
	// With a virtual clock, it is made in a synctest bubble.
	Header tape.Header
	// Tasks are delivered together in a scenario. A drill's tasks are copies of them, in turn.
	Tasks []Task
	// Doubts are about the case as a whole, and belong to no run. Every run goes
	// ahead, but the verdict cannot be held until each is accepted by its code.
	Doubts []event.Doubt
	// Redactor keeps secrets off the case's tapes; each run has a fork of it. It is nil if there are none.
	Redactor *redact.Redactor
	// Offers lists the Needs of the faults that the case can meet. With "reconcile", the agent
	// is asked to sweep up after the faults. With "redeliver", a drill delivers failed tasks again.
	Offers []string
	// BlindToFiles means that this system does not let mishap see the agent's writes to files.
	BlindToFiles bool
	// Restarts is how many times a task is delivered again after the agent has died with it.
	Restarts int
	// Copiers are the ways to send a long-running agent its task again, the best first. See [Scenario.Copier].
	Copiers []Admitter
	// Neighbours, if set, makes the stand-ins of a conversation that is held beside the task.
	Neighbours Admitter
	Budget     Budget
	// Open makes the target of one run, and gives the run's proxy its upstream.
	// In virtual time it is called inside the bubble.
	Open func(*Run) (Target, error)
	// Notes, if set, says what the user should know of the runs so far.
	Notes func() []string
	// Warmer is set if the agent may have warm starts.
	Warmer Warmer
	// Close, if set, clears away what the runs shared.
	Close func()
}

// A Warmer does the slow part of an agent's start-up once, for all runs that ask for it.
type Warmer interface {
	// Prepare follows a baseline. It reports whether runs can be warm.
	Prepare(context.Context) bool
	// Obstacle says why slow starts have been cold, if any have.
	Obstacle() string
}

// A Budget is how much of a case a machine can take. The zero value sets no bound.
type Budget struct {
	// Parallel is how many runs may overlap. The default is one for each core.
	Parallel int
	// Rate is the most tasks a second that a drill gets, unless the user names one.
	Rate float64
	// Swept names the only faults that a sweep begins with.
	Swept []string
}

// Costly reports whether the case has too many tasks for a sweep, or for a
// scenario that does not name it. A search tries it now and then.
func (c *Case) Costly() bool { return len(c.Tasks) > manyTasks }

func (c *Case) offers(cause string) bool { return slices.Contains(c.Offers, cause) }

// A Task is one piece of work.
type Task struct {
	ID  string
	Job event.Job
	// Renames is the value that named the recorded task, if this one is a copy that has Alias in that place.
	Renames, Alias string
}
