package touch

import (
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// runSaving is [runAppending] for the keys of one JSON file. A step "a+b" saves two keys at once, and "messages" is the conversation.
func runSaving(file, steps string) (events []event.Event) {
	for _, e := range runAppending(steps) {
		switch {
		case e.Touch != nil:
			e.Touch.Target = file
			if strings.Contains(steps, "messages") && e.Touch.Act != event.LeaveFile {
				events = append(events, event.Event{
					Touch: &event.Touch{Act: event.LeaveFile, Target: file, Holds: []event.Holding{event.HoldsConversation}},
				})
			}
		case e.Request != nil && e.Request.Table != "":
			for key := range strings.SplitSeq(e.Request.Table, "+") {
				write := *e.Request
				if write.Table, write.Resource, write.Part = file, file, key; key == "messages" {
					write.Holds = []event.Holding{event.HoldsConversation}
				}
				events = append(events, event.Event{Request: &write})
			}
			continue
		}
		events = append(events, e)
	}
	for i := range events {
		events[i].N = i + 1
	}
	return events
}

func TestTheGuessAtTheKeysOfAJSONFile(t *testing.T) {
	for name, c := range map[string]struct{ file, steps, effects, either string }{
		"a tool's entries":           {"db.json", "[credit, refunds A100, ], messages hi", "db.json:refunds", ""},
		"saved with the messages":    {"db.json", "[credit, refunds+messages A100, ]", "", "db.json:refunds"},
		"in a file named as state":   {"state.json", "[credit, refunds A100, ], messages hi", "", "state.json:refunds"},
		"there, named for the tool":  {"state.json", "[refund, refunds A100, ], messages hi", "state.json:refunds", ""},
		"beside a request":           {"db.json", "[credit, POST, refunds A100, ], messages hi", "", "db.json:refunds"},
		"a checkpoint's results":     {"db.json", "[refund, pending A100, toolResults A100, ], messages hi", "", ""},
		"its notes on a request":     {"db.json", "[refund, POST, facts+messages A100, ]", "", ""},
		"its notes on each call":     {"db.json", "[find, facts+messages A100, ], [refund, facts+messages A100, ]", "", ""},
		"a key with no tool's value": {"db.json", "[refund, count 1, ], messages hi", "", ""},
		"no conversation":            {"db.json", "[credit, alice A100, ]", "db.json", ""},
	} {
		if effects, either := sorted(Tables(runSaving(c.file, c.steps), tape.Rules{})); effects != c.effects || either != c.either {
			t.Errorf("%s: the effects are %q, and perhaps %q; want %q and %q", name, effects, either, c.effects, c.either)
		}
	}
}

func TestADraftIsKnownByItsName(t *testing.T) {
	for name, want := range map[string]bool{
		"db.json.tmp": true, "db.tmp.json": true, "state.new": true, "data/tmpx7kq_a9z": true, "db.json.3141592653": true,
		"db.json": false, "$TMPDIR/refunds.csv": false, "temperature.csv": false, "out/17.json": false, "tmp/tmpx7kq_a9z/db.json": false,
	} {
		if IsDraft(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
