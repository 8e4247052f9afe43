package invariants

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// resultIntact compares what came of each tool call's requests with what the model is told of it, and with what the
// agent's store holds at the end. The stand-ins say how a result reads beside the recorded one.
//
// It does not check a result in other words, a tool that makes no request, nor an error that may have a cause
// of its own: a kill, a failed store, a reply that was late or spoiled, or a batch that was undone.
var resultIntact = Invariant{
	Name:    "result-intact",
	Promise: "a tool's result reaches the model and the agent's store as what it was",
	Needs:   "a fault between a tool call and the sending of its result",
	New:     func(r *Run) Checker { return &reporting{Run: r} },
}

// keptCalls bounds the memory of a long task.
const keptCalls = 256

type reporting struct {
	*Run
	recorded []storedWrite // made when first needed
}

// finished is what has become of a task's latest calls.
type finished struct {
	calls []*Call
	// upset is the last event after which an agent may rightly not know what came of a call.
	upset int
	// hidden are the writes whose failure the model was not told of.
	hidden []hiddenFailure
	store  storeState
}

type hiddenFailure struct {
	write *event.Request
	Violation
}

func (r *reporting) Observe(e *event.Event) {
	t, c := r.Current.Task, r.Current.Call
	if t == nil {
		return
	}
	f := Note[finished](r.Run, t)
	f.store.follow(e, c)
	switch {
	case e.Kind == event.KindRequest:
		f.calls = append(f.calls[max(0, len(f.calls)-keptCalls):], c)
	case e.Kind == event.KindFault && (c == nil || e.Fault.Leaves == event.ProcessFrozen),
		e.Kind == event.KindStart, e.Kind == event.KindDelivery && e.Delivery.Asks(),
		e.Kind == event.KindDelivery && e.Delivery.Beside, e.Kind == event.KindClaim && e.Claim.Forgone != "",
		e.Kind == event.KindUpstream && e.Outcome.Revoked,
		e.Kind == event.KindReport && (e.Report.Name == event.Cancel || e.Report.Name == event.KillSwitch):
		f.upset = e.N
	case e.Kind == event.KindUpstream && e.Outcome.Results != nil && f.upset < e.Outcome.Results.Of:
		b := batch{asking: c, told: e.Outcome.Results.Told}
		for _, other := range f.calls {
			if other.N > e.Outcome.Results.Of && other.N < c.N {
				b.calls = append(b.calls, other)
			}
		}
		if f.calls[0].N <= e.Outcome.Results.Of {
			r.judgeBatch(b, f)
		}
	}
}

// A batch is the tool calls of one answer, as the next model call tells of them.
type batch struct {
	asking *Call
	told   []event.Told
	calls  []*Call // all those in between
}

func (r *reporting) judgeBatch(b batch, f *finished) {
	r.Exercise()
	for _, told := range b.told {
		v := Violation{Subject: told.Tool}
		arrived, failure := b.arrived(told), b.failureBeside(told)
		switch refused := b.refused(told); {
		case (told.As == event.AsAnothers || told.As == event.AsEarlier) && b.echoed(told, f.calls):
		case told.As == event.AsAnothers:
			v.Code, v.Cause, v.Subject = event.CodeResultSwapped, "swapped", "tool calls"
			v.Message = fmt.Sprintf("the model got the result of another call, to %s, as that of %s", told.Whose, told.Tool)
			v.Fix = "Pair each result with its call's id as the call is started, and not by the order in which they end."
			r.Blame(b.asking, v)
		case told.As == event.AsEarlier && b.undisturbed(told):
			v.Code, v.Cause, v.Subject = event.CodeResultSwapped, "left-over", "tool calls"
			v.Message = fmt.Sprintf("the model got the result of an earlier call, to %s, as that of %s", told.Whose, told.Tool)
			v.Fix = "Match each reply to its request by id, and drop one that comes after its caller has stopped waiting."
			r.Blame(b.asking, v)
		case (told.As == event.AsError || told.As == event.AsNothing) && arrived != nil && failure != nil:
			v.Code, v.Cause, v.Subject = event.CodeResultLost, "lost", "tool calls"
			v.Events = []int{arrived.N, failure.N, failure.Failure()}
			v.Message = fmt.Sprintf("%s succeeded, and the model got %s as the result of %s", arrived.Request.Name,
				map[event.Telling]string{event.AsError: "an error", event.AsNothing: "nothing"}[told.As], told.Tool)
			v.Fix = "Catch each tool call's error by itself, as Promise.allSettled or return_exceptions=True do, " +
				"and send the outcome of its last attempt. Keep finished results when another call fails."
			r.Blame(b.asking, v)
		case told.As == event.AsUsual && refused != nil && len(f.hidden) < keptCalls:
			v.Code, v.Cause, v.Task = event.CodeFailureHidden, "hidden", b.asking.Task.Name
			v.Events = []int{refused.N, refused.Failure(), b.asking.N}
			v.Message = fmt.Sprintf("%s failed, and the model was told that %s had worked", refused.Request.Name, told.Tool)
			v.Fix = "Wait for the write, check its status, and give the model its error as the tool's result."
			f.hidden = append(f.hidden, hiddenFailure{refused.Request, v})
		}
	}
}

// Settle waits for a write that is made good later, as from an outbox.
func (r *reporting) Settle(t *Task) {
	f := Note[finished](r.Run, t)
	for _, h := range f.hidden {
		landed := slices.ContainsFunc(t.Effects, func(e *Effect) bool { return e.Call.Request.Step == h.write.Step })
		// An agent that fails in the end has checked for itself.
		if !landed && t.Claim.Success && t.GuessAbout(h.write.Name) == nil {
			r.Violate(h.Violation)
		}
	}
	r.settleStore(t, &f.store)
}

// latest returns the last attempt at a step, or nil.
func (b batch) latest(step string) *Call {
	for _, c := range slices.Backward(b.calls) {
		if c.Request.Step == step {
			return c
		}
	}
	return nil
}

// arrived returns the last of a tool call's requests if each succeeded, untouched by any fault, before the model was asked.
func (b batch) arrived(told event.Told) (last *Call) {
	for _, step := range told.Steps {
		c := b.latest(step)
		if c == nil || c.Reply == nil || c.Failed() || c.Fault != 0 || c.ReplyN > b.asking.N || c.Start != b.asking.Start {
			return nil
		}
		if last == nil || c.N > last.N {
			last = c
		}
	}
	return last
}

// echoed reports whether a tool call's service gave it the very reply that another call got, so that their results are rightly alike.
func (b batch) echoed(told event.Told, all []*Call) bool {
	return slices.ContainsFunc(told.Steps, func(step string) bool {
		c := b.latest(step)
		return c != nil && c.Reply != nil && len(c.Reply.Body()) > 0 && slices.ContainsFunc(all, func(other *Call) bool {
			return other.Request.Step != step && other.Reply != nil && bytes.Equal(other.Reply.Body(), c.Reply.Body())
		})
	})
}

// undisturbed reports whether nothing gave a tool call cause to fall back on what was known before.
func (b batch) undisturbed(told event.Told) bool {
	return len(told.Maybe) == 0 && !slices.ContainsFunc(b.calls, func(c *Call) bool {
		return c.Request.Peer != event.Model && (c.Fault != 0 || c.Failed())
	})
}

// refused returns a tool call's write if all of its requests were made, and none got anywhere.
func (b batch) refused(told event.Told) (write *Call) {
	for _, step := range told.Steps {
		c := b.latest(step)
		if c == nil || !c.Failed() || c.ReplyN > b.asking.N {
			return nil
		}
		if c.Request.Writes() {
			write = c
		}
	}
	return write
}

// failureBeside returns a failure that gave a tool call no cause to fail, or nil if there is none, or any that may have.
func (b batch) failureBeside(told event.Told) (failure *Call) {
	for _, c := range b.calls {
		switch {
		case c.Request.Class == event.Undo || c.Request.Method == http.MethodDelete && c.Request.Match != event.Exact:
			return nil
		case !c.Failed():
		case !b.leavesAlone(c, told):
			return nil
		default:
			failure = c
		}
	}
	return failure
}

// leavesAlone reports whether a failed call is surely an earlier attempt, or another tool call's.
func (b batch) leavesAlone(failed *Call, told event.Told) bool {
	step := failed.Request.Step
	if failed.Request.Peer == event.Model {
		// After a prompt that was too long, an agent is right to leave results out.
		status := failed.Reply.Status
		return step == b.asking.Request.Step && status != http.StatusBadRequest && status != http.StatusRequestEntityTooLarge
	}
	makers, rivals, shown := 0, 0, false
	for _, other := range b.told {
		if slices.Contains(other.Steps, step) {
			makers, shown = makers+1, shown || other.As != event.AsUsual
		} else if slices.Contains(other.Maybe, step) {
			rivals++
		}
	}
	if slices.Contains(told.Steps, step) {
		return makers+rivals == 1 && !slices.Contains(told.Maybe, step)
	}
	return makers > 0 && (shown || !slices.Contains(told.Maybe, step))
}
