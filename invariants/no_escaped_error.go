package invariants

import (
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// noEscapedError requires that a start which ends itself does so on purpose.
//
// It does not check the exit code, nor a start that the harness stopped.
var noEscapedError = Invariant{
	Name:    "no-escaped-error",
	Promise: "no uncaught exception or panic ends the run",
	Needs:   "a start that meets a fault and then ends by itself",
	New:     func(r *Run) Checker { return &escaped{Run: r} },
}

type escaped struct {
	*Run
	// trouble holds each running start's last call that failed or met a fault.
	trouble map[*history.Process]*Call
}

func (x *escaped) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindReply && (x.Current.Call.Failed() || x.Current.Call.Fault != 0):
		if x.trouble == nil {
			x.trouble = map[*history.Process]*Call{}
		}
		x.trouble[x.Current.Process] = x.Current.Call
	case e.Kind == event.KindExit:
		if e.Exit.Stop == "" {
			x.exited(e, x.trouble[x.Current.Process])
		}
		delete(x.trouble, x.Current.Process)
	}
}

func (x *escaped) exited(e *event.Event, trouble *Call) {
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
		Fix:     "Catch errors around the agent's loop, say what failed and what was already done, and exit with a code other than 0.",
		Task:    e.Task,
		Events:  []int{e.N},
	}
	if trouble == nil {
		x.Violate(v)
		return
	}
	v.Subject, v.Events = string(trouble.Request.Peer)+" call", append(v.Events, trouble.Failure())
	x.Blame(trouble, v)
}
