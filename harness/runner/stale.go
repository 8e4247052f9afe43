package runner

import "github.com/mishap-dev/mishap/tape/event"

// LeakingState is the doubt about an agent whose runs, or tasks, are not independent.
var LeakingState = event.Doubt{
	Code:   event.CodeStateLeaks,
	Reason: "the agent matched its recording once, and then no longer: its state leaks from one run into the next",
	Remedy: "Something outlives a run: a live service, a writable path, or in a Go test a variable outside " +
		"harness.State. Reset it before each run: in mishap.yaml, with a setup command and parallel: 1.",
	Voids: true,
}

// A staleChecker is a stand-in that can tell when its tape no longer fits the agent.
type staleChecker interface {
	Stale(*event.Exit) *event.Doubt
}

// A toolChecker is a stand-in that can tell which tools failed with no fault.
type toolChecker interface {
	FailedTools() []event.Doubt
}

// checkStandIns puts on the tape the tools that stand-ins saw fail, and returns a doubt if their tape is stale.
func (r *Run) checkStandIns(standIns any, exit *event.Exit) *event.Doubt {
	if checker, ok := standIns.(toolChecker); ok {
		for _, doubt := range checker.FailedTools() {
			r.doubt(&doubt)
		}
	}
	if checker, ok := standIns.(staleChecker); ok {
		return checker.Stale(exit)
	}
	return nil
}
