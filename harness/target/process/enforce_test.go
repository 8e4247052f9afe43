package process

import (
	"errors"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// withSupport stands in for a lesser system. Its test cannot be parallel.
func withSupport(t *testing.T, support sandbox.Support) {
	usual := systemSupport
	systemSupport = func() sandbox.Support { return support }
	t.Cleanup(func() { systemSupport = usual })
}

func TestWhatCannotBeEnforcedIsRefusedIfTheRecordingNeedsIt(t *testing.T) {
	did := func(act event.Act, target string) []event.Event {
		return []event.Event{{Touch: &event.Touch{Act: event.Run, Target: "sh"}}, {Touch: &event.Touch{Act: act, Target: target}}}
	}
	nothing := sandbox.Support{}
	macOS := sandbox.Support{DeniesWrites: true, DeniesNetwork: true}
	for name, c := range map[string]struct {
		support sandbox.Support
		o       Options
		refused bool
	}{
		"only calls":            {nothing, Options{Events: did(event.Run, "curl")}, false},
		"an unwatched tape":     {nothing, Options{}, true},
		"the user's word":       {nothing, Options{Network: true, Writable: []string{"/"}}, false},
		"a connection":          {nothing, Options{Events: did(event.Send, "db:5432")}, true},
		"a client of its own":   {nothing, Options{Events: did(event.Bypass, "shop:443")}, true},
		"a file":                {nothing, Options{Events: did(event.WriteFile, "state.json")}, true},
		"a file of the run's":   {nothing, Options{Events: did(event.WriteFile, "{run_dir}/state")}, false},
		"a file that is copied": {macOS, Options{Events: did(event.WriteFile, "state.json")}, false},
		"a file elsewhere":      {macOS, Options{Events: did(event.WriteFile, "/srv/state.json")}, true},
		"a denied connection":   {macOS, Options{Events: did(event.Send, "db:5432")}, false},
		"a live service nearby": {macOS, Options{Live: []string{"localhost:5432"}}, false},
		"a live service afar":   {macOS, Options{Live: []string{"db.test:5432"}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			withSupport(t, c.support)
			c.o.Argv = []string{"true"}
			_, err := Case("test", tape.Header{}, nil, c.o)
			_, refused := errors.AsType[*UnsafeError](err)
			equal(t, refused, c.refused)
			equal(t, err == nil, !c.refused)
		})
	}
}

func TestWithoutASupervisorARunWorksInACopyAndOtherWritesAreDenied(t *testing.T) {
	need(t, "curl")
	sandboxRules := sandbox.Unsupervised()
	if !sandboxRules.DeniesWrites {
		t.Skip("this system cannot deny a write")
	}
	withSupport(t, sandboxRules)
	dir, elsewhere := project(t), project(t)
	o := Options{
		Dir: dir, Network: true, Via: []string{"SHOP_URL"}, Env: map[string]string{"SHOP_URL": newShop(t, httptest.NewServer).URL},
		Argv: shell(`echo start >> state; curl -so /dev/null "$SHOP_URL"; cat state; (echo stray > ` + elsewhere + `/a.txt) 2>/dev/null; true`),
	}
	recorded, _ := record(t, o)
	equal(t, touches(recorded), "created state\nwrote state\n")

	before := []map[string]string{snapshot(t, dir), snapshot(t, elsewhere)}
	run := play(t, withEvents(o, recorded.Events), fault.Rule{Fault: "kill", On: fault.OnCall})
	equal(t, run.output(t), "start\nstart")
	equal(t, cmp.Diff(before, []map[string]string{snapshot(t, dir), snapshot(t, elsewhere)}), "")
}
