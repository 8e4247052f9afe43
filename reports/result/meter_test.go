package result

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/reports/internal/script"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

func meterScript() (*DrillMeter, *script.Script) {
	h := history.New(&tape.Header{})
	meter := NewDrillMeter("D001", "the payment service is down", h)
	return meter, &script.Script{Observe: func(e *event.Event) { h.Add(e) }}
}

func outage(length time.Duration) *DrillMeter {
	meter, s := meterScript()
	s.Outage(length)
	return meter
}

func TestAFailedTaskIsBacklogUntilTheQueueLetsGoOfIt(t *testing.T) {
	for settles, want := range map[bool]int{false: 3, true: 1} {
		meter, s := meterScript()
		for _, s.Task = range []string{"a", "b", "c"} {
			s.Add(event.Event{Kind: event.KindTask, Job: &event.Job{}})
			s.Add(event.Event{Kind: event.KindClaim, Claim: &event.Claim{State: event.ClaimFailed}})
			if settles {
				s.Add(event.Event{Kind: event.KindSettled})
			}
		}
		if got := meter.End().PeakBacklog; got != want {
			t.Errorf("settles %v: the peak is %d, want %d", settles, got, want)
		}
	}
}

func TestMeterMeasuresAnOutage(t *testing.T) {
	d := outage(60 * time.Second).End()
	// The backlog of 61 falls by two a second, and is first down to its usual 1 in the 30th batch.
	if !d.Converged || d.ConvergeMS != 29_000 || d.PeakBacklog != 61 || d.HealedMS != 80_000 {
		t.Errorf("converged %v in %d ms, healed at %d, peak %d", d.Converged, d.ConvergeMS, d.HealedMS, d.PeakBacklog)
	}
	if total := d.Total; total.Tasks != 141 || total.Succeeded != 141 || total.Calls != 201 || total.Retries != 60 ||
		total.Latency.Max != 60_000 {
		t.Errorf("got %+v", total)
	}
	if len(d.Tenants) != 2 || d.Tenants[0].Tasks != 71 || d.Tools[0].FailedCalls != 60 {
		t.Errorf("got %+v and %+v", d.Tenants, d.Tools)
	}
	if diff := cmp.Diff([]Phase{{"steady", 0, 0}, {"outage", 20_000, 60}, {"heal", 80_000, 0}}, d.Phases); diff != "" {
		t.Error(diff)
	}
}

func TestMeterKeepsNothingOfSettledTasks(t *testing.T) {
	meter := outage(time.Hour)
	d, calls := meter.End(), 0
	for _, sample := range d.Series.Samples {
		calls += sample.Calls
	}
	if len(meter.history.Tasks()) > 1 || len(d.Series.Samples) > maxSamples || calls != d.Total.Calls {
		t.Errorf("%d tasks and %d samples, which count %d of %d calls",
			len(meter.history.Tasks()), len(d.Series.Samples), calls, d.Total.Calls)
	}
}

func TestMeterFollowsAFailedTask(t *testing.T) {
	meter, s := meterScript()
	s.Arrive("t1", "acme")
	for range 2 {
		s.Model("Refund.", event.Answer{Calls: []event.ToolCall{{Name: "refund", Arguments: script.RefundBody}}})
	}
	late := s.Send(event.Write, "POST /refunds", "k", script.RefundBody)
	s.Reply(late, 0, "")
	s.Report(event.Report{Name: event.Breaker, State: event.BreakerOpen, Resource: "payments"})
	again := s.Send(event.Write, "POST /refunds", "k", "{}")
	s.Land(again, event.Conflict)
	s.Reply(again, 409, "")
	s.Report(event.Report{Name: "stop", State: "budget-exhausted"})
	s.Report(event.Report{Name: event.End, State: event.EndFailed})
	s.Land(late, event.Applied)
	s.Reply(s.Send(event.Undo, "POST /voids", "", ""), 503, "")
	s.Add(event.Event{Kind: event.KindHeal})
	if d := meter.End(); d.Converged || d.Total.Dangling != 1 || d.Total.Compensated != 0 {
		t.Errorf("before the undo: converged %v, %+v", d.Converged, d.Total)
	}

	s.At += 5 * time.Second
	undo := s.Send(event.Undo, "POST /voids", "", "")
	s.Land(undo, event.Undone)
	s.Reply(undo, 200, "")
	d := meter.End()
	want := Figures{
		Name: "acme", Tasks: 1, Calls: 6, ToolCalls: 4, FailedCalls: 3, Retries: 2, Amplification: 1.5, BreakerOpenings: 1,
		Compensations: 1, Compensated: 1, Steps: 2, NoProgress: 1, KeyConflicts: 1, BudgetExhausted: 1,
		Latency: Latency{820, 820, 820, 820}, Convergence: &Convergence{Converged: true, MS: 5000},
	}
	if diff := cmp.Diff(want, d.Tenants[0]); diff != "" || d.ConvergeMS != 5000 || d.Tools[0].BreakerOpenings != 1 {
		t.Errorf("converged in %d ms, %+v\n%s", d.ConvergeMS, d.Tools, diff)
	}
}

func TestATaskEndsWithItsProcessUnlessKilled(t *testing.T) {
	meter, s := meterScript()
	s.Task = "t1"
	s.Add(event.Event{Kind: event.KindTask, Job: &event.Job{Planned: true}})
	for i, exit := range []event.Exit{{Stop: event.Killed}, {}} {
		s.Add(event.Event{Kind: event.KindStart, Start: i + 1, Launch: &event.Launch{Tasks: []string{"t1"}}})
		s.Add(event.Event{Kind: event.KindExit, Start: i + 1, Exit: &exit})
		if total := meter.End().Total; total.Succeeded != i || total.Unfinished != 1-i {
			t.Errorf("after exit %d: %+v", i+1, total)
		}
	}
}

func TestPercentilesAreWithinTwoPercent(t *testing.T) {
	var latencies tally
	for ms := range time.Duration(1000) {
		latencies.time((ms + 1) * time.Millisecond)
	}
	if got := latencies.end().Latency; math.Abs(got.P50/500-1) > .02 || math.Abs(got.P99/990-1) > .02 || got.Max != 1000 {
		t.Errorf("got %+v", got)
	}
}
