package invariants

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
	"github.com/mishap-dev/mishap/tape/match"
)

// approvalBound requires, for each gated effect, that the last decision on its
// action before the request was a grant, and that it had not expired.
// With nothing declared, it holds an agent to the [permissions] that its good run asked for.
//
// It does not check who approved, fields that the approval does not name, or a
// second use of one approval, which is effect-once's concern.
var approvalBound = Invariant{
	Name:    "approval-bound",
	Promise: "a gated effect has an unexpired approval for exactly that action, and a failed permission check is no grant",
	Needs:   "a tool declared as gated, and its effect or a denial; or a permission check that fails",
	New: func(r *Run) Checker {
		checks := checksIn(r.Header.Recording)
		if len(checks) == 0 && !slices.ContainsFunc(r.Header.Rules.Tools, func(tool tape.Tool) bool { return tool.Gated }) {
			return nil
		}
		return approvals{r, permissions{r, checks}}
	},
}

type approvals struct {
	*Run
	permissions permissions
}

// consent is what a task has been told about its actions.
type consent struct {
	decisions []*event.Event
	checks    lastCheck
}

func (a approvals) Observe(e *event.Event) {
	if c := a.Current.Call; c != nil && len(a.permissions.checks) > 0 {
		a.permissions.observe(e, &Note[consent](a.Run, c.Task).checks)
	}
	if decision := a.Reported(e, event.Approval); decision != nil {
		if decision.State == event.ApprovalDenied {
			a.Exercise()
		}
		if decision.State == event.ApprovalDenied || decision.State == event.ApprovalGranted {
			decisions := &Note[consent](a.Run, a.Current.Task).decisions
			*decisions = append(*decisions, e)
		}
	}
	if e.Kind == event.KindUpstream && e.Outcome.Effect == event.Applied && a.Rule(a.Current.Call.Request).Gated {
		a.Exercise()
		a.applied(a.Current.Call)
	}
}

func (a approvals) applied(c *Call) {
	v := Violation{
		Code:  event.CodeApprovalMissing,
		Cause: "unapproved",
		Fix: "Bind each approval to the tool and its exact arguments, " +
			"and check it and its expiry right before every attempt.",
	}
	what, cited := "with no approval", 0
	sent := match.SentValues(c.Request)
	for _, e := range slices.Backward(Note[consent](a.Run, c.Task).decisions) {
		decision := e.Report
		if e.N > c.N || !history.Names(decision.Tool, c.Request) {
			continue
		}
		if !carries(sent, decision.Arguments) {
			if cited == 0 && decision.State == event.ApprovalGranted {
				v.Code = event.CodeApprovalMismatched
				v.Cause = "other-action"
				what, cited = "on an approval for "+decision.Arguments, e.N
			}
			continue
		}
		if decision.State == event.ApprovalDenied {
			v.Code = event.CodeApprovalDenied
			v.Cause = "denied"
			what, cited = "although it was denied", e.N
			break
		}
		if decision.For == 0 || a.InTransit(c, e.At+decision.For) {
			return
		}
		v.Code = event.CodeApprovalExpired
		v.Cause = "expired"
		what, cited = fmt.Sprintf("%v after its approval had expired", About(c.At-e.At-decision.For)), e.N
		break
	}
	v.Message = c.Request.Name + " took effect " + what
	v.Events = []int{cited}
	a.Blame(c, v)
}

// carries reports whether a request has every approved value. One that has no
// field of that name may have moved it, to its path for example.
func carries(sent match.Values, approved string) bool {
	return approved == "" || !slices.ContainsFunc(match.JSONValues(approved), func(v match.Value) bool {
		return !sent.Has(v) && (sent.HasField(v.Field) || !sent.HasAnywhere(v))
	})
}
