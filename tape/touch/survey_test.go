package touch

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// story reads a run from steps that are separated by commas. "[NAME" and "]" open and close a tool
// call, "GET" and "POST" are its requests, "read FILE" is a look at a file, "leave FILE with HOLDING" says what it holds, and the rest are touches.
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
		case verb == "leave":
			name, holding, _ := strings.Cut(target, " with ")
			e.Touch = &event.Touch{Act: event.LeaveFile, Target: name, Holds: []event.Holding{event.Holding(holding)}}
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
		"a calculator":                  {"[add, ]", ""},
		"a tool that runs a program":    {"[add, run bc, ]", ""},
		"a tool's own file":             {"[lookup, GET, ], [refund, append ledger.txt, ]", "refund"},
		"every tool's file":             {"[refund, append ledger.txt, ], [mail, append ledger.txt, ]", "refund mail"},
		"a file that is read and saved": {"read wallet.json, [credit, write wallet.json, ]", "credit"},
		"the same, beside a request":    {"read wallet.json, [credit, POST, write wallet.json, ]", "credit"},
		"a file that a tool removes":    {"[cancel, remove orders/7.json, ]", "cancel"},
		"a tool that saves state":       {"read state.json, [lookup, GET, ], [remember, write state.json, ]", "remember"},
		"a journal with no database":    {"read my-journal, [refund, write my-journal, POST, write my-journal, ]", ""},
		"a log":                         {"[refund, append logs/today.txt, append agent.log, ]", ""},
		"a blog is no log":              {"[publish, create blog.md, ]", "publish"},
		"a cache":                       {"[lookup, GET, create ~/.cache/shop/7, ]", ""},
		"a file that comes and goes":    {"[convert, create a.pdf, write a.pdf, remove a.pdf, ]", ""},
		"a report at the end":           {"[refund, POST, ], create report.md, append results.csv", ""},
		"the results so far":            {"read 42.json, [lookup, GET, write 42.json, ], [add, write 42.json, ], leave 42.json with tools", ""},
		"a list of calls":               {"[refund, append l.txt, ], [mail, append l.txt, ], leave l.txt with tools", "refund mail"},
		"the conversation":              {"[add, write 42.json, ], leave 42.json with conversation", ""},
		"a database with that too":      {"[refund, write s.db-wal, ], leave s.db with conversation", "refund"},
		"and beside a request":          {"[refund, POST, write s.db-wal, ], leave s.db with conversation", ""},
		"a lookup and a row":            {"read shop.db-wal, [refund, GET, write shop.db-wal, ], leave shop.db with arguments", "refund"},
		"a row and a summary":           {"read s.db-wal, [refund, write s.db-wal, ], write s.db-wal, leave s.db with answer", "refund"},
		"a balance":                     {"read account_state.json, [credit, write account_state.json, ]", "credit"},
		"a ledger is no log":            {"[refund, append refund_log.csv, ]", "refund"},
		"a purged log":                  {"[purge, remove app.log, ]", "purge"},
		"a row in a cache":              {"[refund, append .cache/shop/o.csv, ], leave .cache/shop/o.csv with arguments", "refund"},
		"a late append":                 {"[refund, ], append payouts.csv, leave payouts.csv with arguments", "payouts.csv"},
		"a buffered write":              {"create p.csv, [refund, ], write p.csv, leave p.csv with arguments", "p.csv"},
		"a result at the end":           {"[refund, POST, ], create out.json, leave out.json with arguments", ""},
		"a mode":                        {"[unlock, chmod vault, ]", "unlock"},
		"a folder":                      {"[provision, mkdir tenants/acme, ]", "provision"},
		"a folder for a log":            {"[add, mkdir var, create var/a.log, ]", ""},
		"a look at a repository":        {"[status, write .git/index, ]", ""},
		"data that was carried":         {"[refund, bypass shop:80, POST, ]", ""},
		"data that was not":             {"[refund, bypass db:7, ], [mail, connect db:7, ]", "refund"},
		"a checkpoint by its name":      {"read checkpoint.json, [add, write checkpoint.json, ]", ""},
		"a record ahead of the write":   {"read l.db-wal, [add, ], [refund, write l.db-wal, POST, write l.db-wal, ]", ""},
		"a row, and then a notice":      {"read shop.db-wal, [credit, write shop.db-wal, POST, ]", "credit"},
		"a list of what is done":        {"read done.txt, [add, ], [refund, POST, append done.txt, ]", ""},
		"a database that is closed":     {"read shop.db, [credit, write shop.db-wal, ], write shop.db, remove shop.db-wal", "credit"},
		"notes on each step":            {"read m.db-wal, write m.db-wal, [refund, POST, write m.db-wal, ], write m.db-wal", ""},
		"the same, with a tool's row": {
			"read m.db-wal, write m.db-wal, [refund, POST, write m.db-wal, ], write m.db-wal, leave m.db with arguments", "refund",
		},
		"the same, by a tool with no call": {"read m.db-wal, write m.db-wal, [credit, write m.db-wal, ], write m.db-wal", "credit"},
		"a database that is only set up":   {"read m.db-wal, write m.db-wal, [refund, POST, write m.db-wal, ]", "refund"},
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
		events, spans := story(c.story)
		for _, doubt := range Sort(events, spans, nil, tape.Rules{}).Doubts() {
			subjects = append(subjects, doubt.Subject)
		}
		if got := strings.Join(subjects, " "); got != c.want {
			t.Errorf("%s: doubted %q, want %q", name, got, c.want)
		}
	}
}

func TestAFileThatWasReplacedWasNotCreated(t *testing.T) {
	events, _ := story("remove old, create old, mkdir runs, create runs/1, write kept, run sh, create .git/objects/7")
	if diff := cmp.Diff([]string{"runs", "runs/1"}, Created(events)); diff != "" {
		t.Error(diff)
	}
}
