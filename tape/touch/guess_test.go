package touch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// runAppending reads a run from steps that are separated by commas. "[NAME" and "]" open and close a tool call about the
// order A100, "POST" is its request, "read FILE" is a look at a file, and any other step is a file and the line that it gets.
func runAppending(steps string) (events []event.Event) {
	add := func(e event.Event) {
		e.N = len(events) + 1
		events = append(events, e)
	}
	readAfter, id := map[string]int{}, ""
	add(event.Event{})
	for step := range strings.SplitSeq(steps, ", ") {
		switch first, rest, _ := strings.Cut(step, " "); {
		case first[0] == '[':
			id = fmt.Sprintf("call_%02d", len(events))
			call := event.ToolCall{ID: id, Name: first[1:], Arguments: `{"order":"A100"}`}
			add(event.Event{Reply: &event.Reply{Answer: &event.Answer{Calls: []event.ToolCall{call}}}})
		case first == "]":
			add(event.Event{Request: &event.Request{Peer: event.Model, Body: []byte(id)}})
		case first == "POST":
			add(event.Event{Request: &event.Request{Peer: event.Tool, Class: event.Write}})
		case first == "read":
			readAfter[rest] = len(events)
		default:
			add(event.Event{Touch: &event.Touch{Act: event.AppendFile, Target: first, ReadAfter: readAfter[first]}})
			add(event.Event{Request: &event.Request{
				Wire: event.FileWire, Table: first, Resource: first, Body: fmt.Appendf(nil, `{"values":{"text":%q}}`, rest),
			}})
			if strings.Contains(rest, "A100") {
				add(event.Event{Touch: &event.Touch{Act: event.LeaveFile, Target: first, Holds: []event.Holding{event.HoldsArguments}}})
			}
		}
	}
	return events
}

func sorted(tables []Table) (effects, either string) {
	for _, table := range tables {
		if table.Unsure {
			either += table.Name
		} else if table.Effects {
			effects += table.Name
		}
	}
	return effects, either
}

func TestTheGuessAtAFile(t *testing.T) {
	for name, c := range map[string]struct{ steps, effects, either string }{
		"a ledger":                  {"[refund, l.txt paid A100, ]", "l.txt", ""},
		"one beside a request":      {"[refund, POST, l.txt paid A100, ]", "l.txt", ""},
		"all that some tools do":    {"[find, ], [refund, l.txt did refund, ], [mail, l.txt did mail, ]", "l.txt", ""},
		"one for every tool":        {"[refund, l.txt paid A100, ], [mail, l.txt wrote A100, ]", "l.txt", ""},
		"a journal beside a ledger": {"[find, ], [refund, c.txt refund, l.txt paid A100, ]", "l.txt", ""},
		"a buffered write":          {"[refund, ], l.txt paid A100", "l.txt", ""},
		"a line with no values":     {"[refund, l.txt paid, ]", "", "l.txt"},
		"a log":                     {"[refund, app.log paid A100, ]", "", ""},
		"a list of the calls":       {"[refund, POST, c.txt refund A100, ], [mail, POST, c.txt mail A100, ]", "", ""},
		"a queue beside a request":  {"[refund, POST, queue.txt A100, ]", "", ""},
		"a queue and nothing else":  {"[refund, queue.txt A100, ]", "", "queue.txt"},
		"a journal before a ledger": {"read done.txt, [refund, l.txt paid A100, done.txt A100, ]", "l.txt", ""},
	} {
		effects, either := sorted(Tables(runAppending(c.steps), tape.Rules{}))
		if effects != c.effects || either != c.either {
			t.Errorf("%s: the effects are %q, and perhaps %q; want %q and %q", name, effects, either, c.effects, c.either)
		}
	}
}

func TestFilesThatDifferInAMadeUpPartAreOneFamily(t *testing.T) {
	for name, want := range map[string]string{
		"data/ledger_v2.sqlite3": "data/ledger_v2.sqlite3", "$TMPDIR/myOrders.csv": "$TMPDIR/myOrders.csv",
		"out/mail-x7Kq.eml": "out/mail-*.eml", "runs/2026-01-15/l.txt": "runs/*/l.txt", "out/17": "out/*",
	} {
		if got := Family(name); got != want {
			t.Errorf("%s is of the family %s, want %s", name, got, want)
		}
	}
}
