package scenarios

import (
	"testing"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

func withBroker() *Subject {
	broker := event.Event{Kind: event.KindPoint, Point: &event.Point{Site: event.LiveTraffic, Name: "REDIS_URL"}}
	return &Subject{Baseline: pathOf(broker, decide, refund)}
}

func TestALiveServiceFitsTheStoresFaultsThatEnd(t *testing.T) {
	for name, c := range map[string]struct {
		rule fault.Rule
		fits bool
	}{
		"for a while": {fault.Rule{Fault: "store-down", On: fault.OnStore, For: aWhile}, true},
		"for good":    {fault.Rule{Fault: "store-down", On: fault.OnStore}, false},
		"by name":     {fault.Rule{Fault: "store-down", Step: "REDIS_URL"}, true},
	} {
		s := &Scenario{Faults: []fault.Rule{c.rule}}
		if lacks, misfit := withBroker().Lacks(s), withBroker().Misfit(s); (lacks == "") != c.fits || (misfit == nil) != c.fits {
			t.Errorf("%s: it lacks %q, and the misfit is %v", name, lacks, misfit)
		}
	}
}

func TestADrillsOutageOfTheStoreHitsALiveService(t *testing.T) {
	a, d := withBroker(), &Drill{Phases: []Phase{{For: aWhile, Faults: []fault.Rule{{Fault: "store-down"}}}}}
	if lacks, misfit := a.DrillLacks(d), a.DrillMisfit(d); lacks != "" || misfit != nil {
		t.Errorf("it lacks %q, and the misfit is %v", lacks, misfit)
	}
	if hits := a.Baseline.Count(a.Place(d)[0][0]); hits != 1 {
		t.Errorf("it hits %d places", hits)
	}
}

func TestASweepLeavesALiveServiceOut(t *testing.T) {
	with, without := withBroker().Sweep(), (&Subject{Baseline: pathOf(decide, refund)}).Sweep()
	if len(with) != len(without) {
		t.Errorf("the service adds %d scenarios", len(with)-len(without))
	}
}
