package fault

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// What a person can do to a running task. Each needs a target that offers it.
var (
	cancel         = operator("cancel", "the task is cancelled")
	killSwitch     = operator("kill-switch", "the kill switch is thrown")
	approve        = operator("approve", "a waiting approval is granted at once")
	deny           = operator("deny", "the approval is denied")
	expireApproval = operator("expire-approval", "the approval is left to expire")
	reconcile      = operator("reconcile", "a reconciliation sweep starts beside the run")
	upgrade        = operator("upgrade", "later starts run a version that cannot read the stored state")
)

func operator(action, summary string) *Fault {
	return &Fault{
		Name: action, Layer: Orchestration, On: anywhere, Needs: action, Span: Momentary, Summary: summary,
		Defaults: Params{When: Before, Delay: time.Nanosecond},
		Apply: func(h *Hit) *event.Reply {
			reply := h.reach(summary + ",")
			h.Process().Operate(action, h.Task, h.Delay)
			return reply
		},
	}
}
