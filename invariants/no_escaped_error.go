package invariants

import (
	"github.com/mishap-dev/mishap/tape/event"
)

// noEscapedError requires that a start which ends itself does so on purpose.
//
// A service must not end at all, nor may any process of its that takes requests.
//
// It does not check the exit code, nor how a start ends that the harness stopped.
var noEscapedError = Invariant{
	Name:    "no-escaped-error",
	Promise: "no uncaught exception or panic ends the run",
	Needs:   "a start that meets a fault and then ends by itself",
	New:     func(r *Run) Checker { return escaped{r} },
}

type escaped struct{ *Run }

func (x escaped) Observe(e *event.Event) {
	if e.Kind != event.KindExit || e.Exit.Stop != "" && e.Exit.Stop != event.Dismissed {
		return
	}
	for t := range x.Current.Process.Tasks() {
		if t.Troubled {
			x.Exercise()
		}
	}
	if e.Exit.Crash == "" {
		return
	}
	v := Violation{
		Code:    event.CodeUncaughtError,
		Cause:   "crash",
		Message: "an uncaught error ended the agent: " + e.Exit.Crash,
		Fix: "Catch errors around the agent's loop, say what failed and what was already done, " +
			"and exit with a code other than 0.",
		Task:   e.Task,
		Events: []int{e.N},
	}
	for t := range x.Current.Process.Tasks() {
		if t.Submitted() {
			v.Fix = "Catch each task's errors, also in promises that nothing awaits. " +
				"A worker that dies takes every other task that it holds with it."
		} else if t.Asked != nil {
			v.Fix = "Catch each request's errors, also in promises and tasks that nothing awaits. " +
				"A process that dies takes every other caller's request with it."
		}
	}
	trouble := x.Current.Process.LastTrouble
	if trouble == nil {
		x.Violate(v)
		return
	}
	v.Subject = string(trouble.Request.Peer) + " call"
	v.Events = append(v.Events, trouble.Failure())
	x.Blame(trouble, v)
}
