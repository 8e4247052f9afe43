package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// What a person can do to a running task. Each needs a target that offers it.
var (
	cancel         = operator("cancel", Cancels, "the task is cancelled")
	killSwitch     = operator("kill-switch", Cancels, "the kill switch is thrown")
	approve        = operator("approve", 0, "a waiting approval is granted at once")
	deny           = operator("deny", 0, "the approval is denied")
	expireApproval = operator("expire-approval", 0, "the approval is left to expire")
	reconcile      = operator("reconcile", 0, "a reconciliation sweep starts beside the run")
	upgrade        = operator("upgrade", ChangesNextStart,
		"later starts run a version that cannot read the stored state")
)

func operator(action string, traits Traits, summary string) *Fault {
	return &Fault{
		Name: action, Layer: Orchestration, On: anywhere, Needs: action, Span: Momentary, Summary: summary,
		Traits: traits, Defaults: Params{When: Before, Delay: time.Nanosecond},
		Apply: func(h *Hit) *event.Reply {
			reply := h.reach(summary + ",")
			if noticed := h.Process().Operate(action, h.Task, h.Delay); h.Call != nil {
				h.HoldUntil(noticed)
			}
			return reply
		},
	}
}
