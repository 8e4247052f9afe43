package invariants

import (
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// stateHolds takes the word of the user's verify command for the state in which a run has left its files and databases.
//
// It does not check what that command overlooks, nor any state on the way there.
var stateHolds = Invariant{
	Name:    "state-holds",
	Promise: "the verify command passes on what the run has left in its files and databases",
	Needs:   "a verify command, and a fault",
	New:     func(r *Run) Checker { return &state{Run: r} },
}

type state struct {
	*Run
	faults []int // the first few events
}

func (s *state) Observe(e *event.Event) {
	const mostCited = 4
	switch {
	case e.Kind == event.KindFault && len(s.faults) < mostCited:
		s.faults = append(s.faults, e.N)
	case e.Kind != event.KindVerify:
	case !e.Check.Success && len(s.faults) == 0:
		s.Doubt(event.Doubt{
			Code: event.CodeVerifyFailed, Voids: true,
			Reason: strings.TrimSpace("with no fault, the verify command failed\n" + e.Check.Output),
			Remedy: "Correct verify in mishap.yaml: it must exit 0 after a good run. " +
				"A run starts from what the files and databases hold now, which may include the recording's writes.",
		})
	case !e.Check.Success:
		s.Violate(Violation{
			Code: event.CodeBadState, Task: e.Task, Events: append(s.faults, e.N),
			Message: strings.TrimSuffix("the verify command failed: "+lastLine(e.Check.Output), ": "),
			Fix: "Make changes that belong together in one transaction, and make each safe to repeat. " +
				"If this state is fine for a task that has failed, have the command look at $MISHAP_CLAIM.",
		})
	case len(s.faults) > 0:
		s.Exercise()
	}
}

// lastLine is where a failed assertion has its message.
func lastLine(output string) string {
	const longest = 200
	line := output[strings.LastIndexByte(output, '\n')+1:]
	return strings.ToValidUTF8(line[:min(len(line), longest)], "")
}
