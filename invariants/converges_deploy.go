package invariants

import (
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// sigkilled is the exit code of a process that was killed.
const sigkilled = 137

// deploys holds a service to what it owes its callers when it is told to stop. It must answer each request that it
// has taken, unless that is sent again. A task that it has accepted must be finished, taken up by the next start,
// or reported as failed.
//
// It does not check a service that was still at work when it was killed: its platform may give it longer.
type deploys struct{ *Run }

// A deployed task is one whose service was told to stop.
type deployed struct {
	process     *history.Process
	fault, exit *event.Event
	// asked is the latest request that gave the service work, and answer the answer to that.
	asked, answer *event.Event
	last          *event.Event // the latest answer, polls included
	resumed       bool
	otherFault    bool
	// modelCalls counts those that were answered, and cutOff means that the latest call of any kind was left unfinished.
	modelCalls int
	cutOff     bool
}

func (d deploys) observe(e *event.Event) {
	if e.Kind == event.KindExit && e.Exit.Stop == event.Terminated {
		for t := range d.Current.Process.Tasks() {
			if n := Note[deployed](d.Run, t); n.process == d.Current.Process {
				n.exit, n.resumed = e, false
			}
		}
	}
	if d.Current.Task == nil || d.Current.Task.Asked == nil {
		return
	}
	switch n := Note[deployed](d.Run, d.Current.Task); {
	case e.Fault != nil && e.Fault.Leaves == event.Deployed:
		n.fault, n.process = e, d.Current.Process
	case e.Fault != nil:
		n.otherFault = true
	case e.Request != nil:
		n.resumed, n.cutOff = true, true
	case e.Reply != nil:
		n.cutOff = e.Reply.Failed && (e.Reply.End == event.Abandoned || e.Reply.End == event.Severed)
		if !e.Reply.Failed && d.Current.Call.Request.Peer == event.Model {
			n.modelCalls++
		}
	case e.Delivery != nil && e.Delivery.Asks():
		n.asked, n.answer = e, nil
	case e.Claim != nil && !e.Claim.Beside:
		if n.last = e; n.answer == nil {
			n.answer = e
		}
	}
}

// settle reports whether a deploy has lost the task.
func (d deploys) settle(t *Task) bool {
	if t.Asked == nil {
		return false
	}
	n := Note[deployed](d.Run, t)
	if n.exit == nil || n.asked == nil || n.exit.Exit.Code == sigkilled {
		return false
	}
	d.Exercise()
	if n.asked.N > n.exit.N {
		return false
	}
	request := n.asked.Delivery.Request
	v := Violation{Subject: "deploy", Task: t.Name, Events: []int{n.asked.N, n.fault.N, n.exit.N}}
	switch {
	case n.answer == nil:
		v.Code, v.Cause = event.CodeRequestDropped, "dropped"
		v.Message = fmt.Sprintf("on SIGTERM the service ended without finishing its answer to %s %s",
			request.Method, request.Path)
		v.Fix = "On SIGTERM, stop listening, let the open requests end, and only then exit. " +
			"Or give each request an id, so that its caller can send it again. If callers do so anyway, say allow: [redeliver]."
	case n.forgot(t):
		v.Code, v.Cause = event.CodeTaskForgotten, "forgotten"
		v.Message = fmt.Sprintf("the service accepted %s %s and ended on SIGTERM with the task unfinished; "+
			"the next start did not take it up", request.Method, request.Path)
		v.Fix = "On SIGTERM, finish the tasks that are under way before exiting. " +
			"Or store each task before accepting it, and have each start take up the unfinished ones."
	default:
		return false
	}
	d.Violate(v)
	return true
}

func (n *deployed) forgot(t *Task) bool {
	last := n.last.Claim
	unfinished := t.Missing() != nil || len(t.Job.Effects) == 0 && !t.HasFinalAnswer() || t.OwedCallback() != ""
	// A caller who asks the next start wants the outcome, which takes more than the effects. A 503 says to ask later.
	if n.last.N > n.exit.N && last.Status != http.StatusServiceUnavailable {
		unfinished = unfinished || n.cutOff || n.modelCalls < t.Job.ModelCalls && !t.HasFinalAnswer()
	}
	// A poll that is answered with an error status says nothing of the task.
	told := t.Ended != nil && t.Ended.Request != nil ||
		last.State != event.ClaimAccepted && n.last != n.answer && last.Status < http.StatusMultipleChoices
	accepted := n.answer.Claim.State != event.ClaimFailed && n.answer.Claim.Turn == nil && n.answer.Claim.Forgone == ""
	return accepted && unfinished && !told && !n.resumed && !n.otherFault
}
