package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A run numbers events, and adds them for its current task and start.
type run struct {
	*History
	n, start int
	task     string
}

func newRun(header tape.Header) *run {
	r := &run{History: New(&header)}
	r.arrive("main")
	return r
}

func (r *run) add(e event.Event) int {
	r.n++
	e.N = r.n
	e.Task = r.task
	e.Start = r.start
	r.Add(&e)
	return r.n
}

func (r *run) arrive(task string) {
	r.task = task
	job := &event.Job{Planned: true, Effects: []event.Expected{{Intent: "refund", Times: 1}}}
	r.add(event.Event{Kind: event.KindTask, Job: job})
}

func (r *run) launch() {
	r.start++
	r.add(event.Event{Kind: event.KindStart, Launch: &event.Launch{Cause: event.First, Tasks: []string{r.task}}})
}

func (r *run) call(request event.Request, outcome event.Outcome, failed bool) *Call {
	n := r.add(event.Event{Kind: event.KindRequest, Request: &request})
	r.add(event.Event{Kind: event.KindUpstream, Call: n, Outcome: &outcome})
	r.add(event.Event{Kind: event.KindReply, Call: n, Reply: &event.Reply{End: event.Whole, Failed: failed}})
	return r.Current.Call
}

func (r *run) refund(effect event.Effect, failed bool) *Call {
	request := event.Request{Peer: event.Tool, Class: event.Write, Step: "refund"}
	return r.call(request, event.Outcome{Effect: effect, Intent: "refund"}, failed)
}

func (r *run) ask(choice event.Choice, failed bool) {
	r.call(event.Request{Peer: event.Model, Step: "model 2"}, event.Outcome{Choice: choice}, failed)
}

func (r *run) exit(exit event.Exit) { r.add(event.Event{Kind: event.KindExit, Exit: &exit}) }

func (r *run) answer(state event.ClaimState) {
	r.add(event.Event{Kind: event.KindClaim, Claim: &event.Claim{State: state}})
}

func (r *run) report(state string) {
	r.add(event.Event{Kind: event.KindReport, Report: &event.Report{Name: event.End, State: state}})
}

var moves = map[string]func(*run){
	"start":   (*run).launch,
	"deliver": func(r *run) { r.add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{}}) },
	"ask": func(r *run) {
		r.add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{Cause: event.First, Request: &event.Message{Method: "POST"}}})
	},
	"claim":           func(r *run) { r.answer(event.ClaimSucceeded) },
	"refund":          func(r *run) { r.refund(event.Applied, false) },
	"failed-answer":   func(r *run) { r.ask("", true) },
	"give-up":         func(r *run) { r.ask(event.GivesUp, false) },
	"exit-0":          func(r *run) { r.exit(event.Exit{}) },
	"exit-1":          func(r *run) { r.exit(event.Exit{Code: 1}) },
	"killed":          func(r *run) { r.exit(event.Exit{Stop: event.Killed}) },
	"200":             func(r *run) { r.answer(event.ClaimSucceeded) },
	"202":             func(r *run) { r.answer(event.ClaimAccepted) },
	"500":             func(r *run) { r.answer(event.ClaimFailed) },
	"reports-success": func(r *run) { r.report(event.EndSucceeded) },
	"reports-failure": func(r *run) { r.report(event.EndFailed) },
	"check-fails":     func(r *run) { r.add(event.Event{Kind: event.KindCheck, Check: &event.Check{}}) },
	"settled":         func(r *run) { r.add(event.Event{Kind: event.KindSettled}) },
}

func TestHowATaskEnds(t *testing.T) {
	for script, want := range map[string]string{
		"start refund exit-0":                       "succeeded",
		"deliver start refund exit-0 claim":         "succeeded",
		"deliver start refund exit-0":               "failed",
		"deliver start refund give-up exit-0 claim": "failed",
		"start refund exit-1":                       "failed",
		"start refund killed":                       "open",
		"start refund killed settled":               "open",
		"start exit-0":                              "failed",
		"start refund give-up exit-0":               "failed",
		"start refund failed-answer exit-0":         "failed",
		"start exit-1 start refund exit-0":          "succeeded",
		"start refund reports-failure exit-0":       "failed",
		"start refund give-up reports-success":      "succeeded",
		"start refund exit-0 check-fails":           "failed",
		"refund 200":                                "succeeded",
		"refund 500 settled":                        "failed",
		"give-up 200":                               "failed",
		"refund 202":                                "open",
		"refund 202 settled":                        "succeeded",
		"refund settled":                            "succeeded",
		"ask refund settled":                        "failed",
		"give-up settled":                           "failed",
		"500 settled":                               "failed",
		"200 settled":                               "failed",
		"202 settled":                               "open",
		"start refund killed start reports-success": "succeeded",
	} {
		r := newRun(tape.Header{})
		task := r.Task("main")
		for move := range strings.FieldsSeq(script) {
			moves[move](r)
		}
		got := "failed"
		if task.Ended == nil {
			got = "open"
		} else if task.Succeeded() {
			got = "succeeded"
		}
		if got != want {
			t.Errorf("%s: %s, want %s", script, got, want)
		}
	}
}

func TestADeliveryStartsTheAttemptsAfresh(t *testing.T) {
	r := newRun(tape.Header{})
	first := r.refund(event.Applied, true)
	if again := r.refund("", true); again.Previous != first || again.Attempt != 2 {
		t.Errorf("the repeat is %+v", again)
	}
	r.add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{Cause: event.Redelivery}})
	if step := first.Task.Step("refund"); !step.Failed() || !step.Landed {
		t.Errorf("the step is %+v", step)
	}
	if fresh := r.refund(event.Deduplicated, false); fresh.Attempt != 1 || !fresh.Task.Step("refund").Succeeded {
		t.Errorf("after the delivery, the call is %+v", fresh)
	}
}

func TestARunningStartHearsNothingOfAnotherDelivery(t *testing.T) {
	r := newRun(tape.Header{})
	r.launch()
	first := r.refund(event.Applied, true)
	r.add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{Cause: event.Redelivery}})
	if again := r.refund("", true); again.Previous != first {
		t.Errorf("the repeat is %+v", again)
	}
}

func TestSettledTasksAreForgotten(t *testing.T) {
	r := &run{History: New(&tape.Header{}), start: 1}
	names := []int{1, 3, 0, 2}
	for i := range names {
		r.arrive(fmt.Sprint(i))
		r.refund(event.Applied, false)
	}
	for _, i := range names {
		r.task = fmt.Sprint(i)
		r.add(event.Event{Kind: event.KindSettled})
	}
	r.task = ""
	r.exit(event.Exit{})
	r.add(event.Event{Kind: event.KindClose})
	if len(r.tasks)+len(r.calls)+len(r.processes) > 0 {
		t.Errorf("kept %v, %v and %v", r.tasks, r.calls, r.processes)
	}
}

func TestTheAllowanceFollowsTheClock(t *testing.T) {
	for _, virtual := range []bool{false, true} {
		r := newRun(tape.Header{VirtualClock: virtual})
		r.Add(&event.Event{N: 2, At: 100 * time.Millisecond, Kind: event.KindRequest, Request: &event.Request{}})
		if r.InTransit(r.Current.Call, 0) == virtual {
			t.Errorf("virtual clock %v: the wrong allowance for a call 100 ms late", virtual)
		}
	}
}

func TestATaskIsClaimedByItsOwnProcessWhileAHelperStillRuns(t *testing.T) {
	r := newRun(tape.Header{})
	r.add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{Cause: event.First}})
	r.launch()
	helped := r.Current.Task
	r.arrive("other")
	r.launch()
	r.task = "main"
	r.call(event.Request{Peer: event.Tool, Class: event.Read}, event.Outcome{}, false)
	r.start = 1
	r.add(event.Event{Kind: event.KindExit, Exit: &event.Exit{}})
	r.add(event.Event{Kind: event.KindClaim, Claim: &event.Claim{State: event.ClaimSucceeded}})
	if !helped.Claim.Success {
		t.Error("the claim is lost")
	}
}
