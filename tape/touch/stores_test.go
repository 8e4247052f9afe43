package touch

import (
	"slices"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestOnlyFilesThatHoldStateAreStores(t *testing.T) {
	act := func(act event.Act, name string, readAfter int) event.Event {
		return event.Event{Touch: &event.Touch{Act: act, Target: name, ReadAfter: readAfter}}
	}
	call := event.Event{Request: &event.Request{Peer: event.Model}}
	keptForACall := func(name string) []event.Event {
		return []event.Event{act(event.CreateFile, name, 1), call, act(event.RemoveFile, name, 1)}
	}
	events := slices.Concat([]event.Event{
		act(event.WriteFile, "memory.json", 1), act(event.WriteFile, "checkpoint.bin", 0), act(event.WriteFile, "app.db-wal", 0),
		act(event.WriteFile, "report.md", 0), act(event.AppendFile, "agent.log", 1), act(event.CreateFile, "run.lock", 1),
		act(event.WriteFile, "cache/answers", 1), act(event.CreateFolder, "sessions", 1),
		act(event.CreateFile, "memory.new", 1), act(event.RemoveFile, "memory.new", 1),
	}, keptForACall("order.json"), keptForACall("/tmp/state.json"), keptForACall("/tmp/upload.pdf"), keptForACall("tmpx_8ke2ma"))
	want := StoreFiles{"/tmp/state.json", "app.db", "checkpoint.bin", "memory.json", "order.json"}
	if got := Stores(events, tape.Rules{}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStoreIsKnownUnderTheNameThatAnotherRunGivesIt(t *testing.T) {
	stores := StoreFiles{"state.json", "sessions/1f3a9c07e2.json", "/tmp/agent/app.db", "/tmp/job-x7Kq2Z/state.json"}
	for name, want := range map[string]string{
		"state.json": stores[0], "sessions/b7c2e0d941.json": stores[1], "$TMPDIR/agent/app.db": stores[2],
		"$TMPDIR/job-Abcdef/state.json": stores[3], "$TMPDIR/job-Abcdef/other.json": "",
		"state.json.1234": "", "stale.json": "", "other/app.db": "",
	} {
		if got := stores.Match(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
