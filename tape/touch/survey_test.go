package touch

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/tape/event"
)

// story reads a run from steps that are separated by commas. "[NAME" and "]" open and close a tool
// call, "GET" and "POST" are its requests, "read FILE" is a look at a file, and the rest are touches.
func story(text string) (events []event.Event, all []Span) {
	readAfter := map[string]int{}
	for i, step := range strings.Split(text, ", ") {
		e := event.Event{N: i + 1}
		switch verb, target, _ := strings.Cut(step, " "); {
		case verb[0] == '[':
			all = append(all, Span{From: e.N, Tools: []Tool{{Name: verb[1:]}}})
		case verb == "]":
			all[len(all)-1].To = e.N
		case verb == "POST":
			all[len(all)-1].FirstWrite = e.N
			fallthrough
		case verb == "GET":
			all[len(all)-1].Tools[0].Seen = true
		case verb == "read":
			readAfter[target] = e.N
		default:
			e.Touch = &event.Touch{Act: event.Act(verb), Target: target, ReadAfter: readAfter[target]}
		}
		events = append(events, e)
	}
	return events, all
}

func TestOnlyWhatMayBeAnEffectIsDoubted(t *testing.T) {
	for name, c := range map[string]struct{ story, want string }{
		"a calculator":                   {"[add, ]", ""},
		"a tool that runs a program":     {"[add, run bc, ]", ""},
		"a tool's own file":              {"[lookup, GET, ], [refund, append ledger.txt, ]", "refund"},
		"every tool's file":              {"[refund, append ledger.txt, ], [mail, append ledger.txt, ]", "refund mail"},
		"a file that is read and saved":  {"read wallet.json, [credit, write wallet.json, ]", "credit"},
		"the same, beside a request":     {"read wallet.json, [credit, POST, write wallet.json, ]", "credit"},
		"a file that a tool removes":     {"[cancel, remove orders/7.json, ]", "cancel"},
		"a tool that saves state":        {"read state.json, [lookup, GET, ], [remember, write state.json, ]", "remember"},
		"a log":                          {"[refund, append logs/today.txt, append agent.log, ]", ""},
		"a blog is no log":               {"[publish, create blog.md, ]", "publish"},
		"a cache":                        {"[lookup, GET, create ~/.cache/shop/7, ]", ""},
		"a file that comes and goes":     {"[convert, create a.pdf, write a.pdf, remove a.pdf, ]", ""},
		"a report at the end":            {"[refund, POST, ], create report.md, append results.csv", ""},
		"a checkpoint after each tool":   {"[lookup, GET, write 42.json, ], [refund, POST, write 42.json, ]", ""},
		"a checkpoint after each answer": {"[add, write 42.json, ], write 42.json", ""},
		"a checkpoint by its name":       {"read checkpoint.json, [add, write checkpoint.json, ]", ""},
		"a record ahead of the write":    {"read l.db-wal, [add, ], [refund, write l.db-wal, POST, write l.db-wal, ]", ""},
		"a row, and then a notice":       {"read shop.db-wal, [credit, write shop.db-wal, POST, ]", "credit"},
		"a list of what is done":         {"read done.txt, [add, ], [refund, POST, append done.txt, ]", ""},
		"a database that is closed":      {"read shop.db, [credit, write shop.db-wal, ], write shop.db, remove shop.db-wal", "credit"},
		"a database with a journal": {
			"[credit, create shop.db-journal, write shop.db-journal, write shop.db, remove shop.db-journal, ]", "credit",
		},
		"a connection":            {"send db:5432, [lookup, GET, ], [credit, send db:5432, ], send db:5432", "credit"},
		"one that no tool uses":   {"[refund, POST, ], send db:5432", "db:5432"},
		"one that is never used":  {"[lookup, connect db:5432, ]", ""},
		"a signal":                {"[restart, signal nginx, ]", "restart"},
		"a workflow that appends": {"append refunds.csv, write summary.md", "refunds.csv"},
	} {
		var subjects []string
		for _, doubt := range Sort(story(c.story)).Doubts() {
			subjects = append(subjects, doubt.Subject)
		}
		if got := strings.Join(subjects, " "); got != c.want {
			t.Errorf("%s: doubted %q, want %q", name, got, c.want)
		}
	}
}

func TestAFileThatWasReplacedWasNotCreated(t *testing.T) {
	events, _ := story("remove old, create old, mkdir runs, create runs/1, write kept, run sh")
	if diff := cmp.Diff([]string{"runs", "runs/1"}, Created(events)); diff != "" {
		t.Error(diff)
	}
}
