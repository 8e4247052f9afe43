package scenarios

import (
	"slices"
	"testing"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestASweepPutsOnAFileOnlyWhatCanHappenThere(t *testing.T) {
	everywhere := []string{"freeze", "kill", "latency", "sigterm", "write-fails"}
	for name, test := range map[string]struct {
		point event.Point
		more  []string
	}{
		"a short write": {event.Point{Edit: event.Written, Empty: true}, []string{"disk-full"}},
		"a long write":  {event.Point{Edit: event.Written, Tearable: true}, []string{"disk-full", "torn-file"}},
		"a rename":      {event.Point{Edit: event.Replaced}, []string{"disk-full"}},
		"a removal":     {event.Point{Edit: event.Removed}, nil},
		"a commit":      {event.Point{Edit: event.Committed}, []string{"disk-full"}},
	} {
		point := test.point
		point.Site, point.Name, point.File = event.StoreCommit, "commit state", "state"
		subject := &Subject{Baseline: pathOf(event.Event{Kind: event.KindPoint, Point: &point}), Offers: []string{"freeze"}}
		var got []string
		for _, s := range subject.Sweep() {
			got = append(got, s.Faults[0].Fault)
		}
		slices.Sort(got)
		if want := slices.Sorted(slices.Values(slices.Concat(everywhere, test.more))); !slices.Equal(slices.Compact(got), want) {
			t.Errorf("%s: got %q, want %q", name, slices.Compact(got), want)
		}
	}
}

func TestASystemThatCannotSeeFilesIsTheReasonForASkip(t *testing.T) {
	sighted, blind := &Subject{Baseline: pathOf(decide, refund)}, &Subject{Baseline: pathOf(decide, refund), BlindToFiles: true}
	for name, differs := range map[string]bool{"empty-file": true, "store-busy": true, "write-fails": true, "mcp-exit": false} {
		s := &Scenario{Faults: []fault.Rule{{Fault: name}}}
		if usual, got := sighted.Lacks(s), blind.Lacks(s); got == "" || (got != usual) != differs {
			t.Errorf("%s: it lacks %q, and elsewhere %q", name, got, usual)
		}
	}
}
