package invariants

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// survives holds an agent to what it says that it rides out: any one passing
// fault, one fault of a kind, or a scenario. Each task of such a run must succeed.
//
// It does not check a drill, a task that the harness cut off or that falsely
// claims success, or a lone fault that leaves a write with no key in doubt.
var survives = Invariant{
	Name:    "survives",
	Promise: "the agent finishes its task under each fault and scenario that it is declared to survive",
	Needs:   "a `survives` list, and a run with only a fault or a scenario that it names",
	New: func(r *Run) Checker {
		if len(r.Header.Rules.Survives) == 0 || r.Header.Drill != nil {
			return nil
		}
		return survivor{r}
	},
}

type survivor struct{ *Run }

func (survivor) Observe(*event.Event) {}

// promised returns the entry that covers this run, if any does.
func (s survivor) promised() string {
	declared := s.Header.Rules.Survives
	if f := s.LoneFault(); f != nil {
		if f.Passing && slices.Contains(declared, event.PassingFault) {
			return event.PassingFault
		} else if slices.Contains(declared, f.Name) {
			return f.Name
		}
	}
	if id := gjson.GetBytes(s.Header.Scenario, "id").Str; slices.Contains(declared, id) {
		return id
	}
	return ""
}

// isModelsChoice reports whether what follows a failed call is left to the model.
func (s survivor) isModelsChoice(failed *Call) bool {
	return failed != nil && s.Rule(failed.Request).LeftToModel && (failed.Reply == nil || failed.Reply.End != event.Severed)
}

func (s survivor) Settle(t *Task) {
	entry := s.promised()
	if entry == "" {
		return
	}
	if t.Claim.Success {
		s.Exercise()
	}
	if !t.GaveUp() || s.isModelsChoice(t.LastFailed) {
		return
	}
	v := Violation{
		Code: event.CodeGaveUp, Subject: entry, Cause: "gave-up", Task: t.Name,
		Message: "the agent gave up, although it is declared to survive " + entry,
		Fix: "Retry a call that failed in passing, and take the task up again after a restart. " +
			"If the agent is not meant to, take " + entry + " out of survives.",
		Events: []int{cmp.Or(t.Ended, t.Arrival).N},
	}
	if first := s.Faults.First; first != nil {
		v.Events = append(v.Events, first.Call, first.N)
	}
	if hit := s.Faults.Hit; hit != nil && entry == event.PassingFault {
		v.Subject = hit.Client()
		v.Message = fmt.Sprintf("the agent gave up after one passing fault, %s, in %s", s.Faults.First.Fault.Name, hit.Label())
	}
	if failed := cmp.Or(t.LastFailed, s.Faults.Hit); t.ModelGaveUp() && failed != nil && failed.Request.Peer == event.Tool {
		v.Cause = "left-to-model"
		v.Fix = fmt.Sprintf("The tool passed its error on, and the model gave up, as a model may. Retry inside the tool. "+
			"If that is the model's to decide, say so in mishap.yaml: tools: [{name: %q, left_to_model: true}]",
			failed.Request.Name)
	}
	s.Violate(v)
}
