package process

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/ncruces/go-sqlite3/driver"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

func init() {
	// It does as testdata/commits.py, in pure Go.
	roles["commits"] = func(args []string) error {
		db, err := sql.Open("sqlite3", "file:state.db?_pragma=busy_timeout(0)")
		if err != nil {
			return err
		}
		db.SetMaxOpenConns(1)
		if os.Mkdir("started.lock", 0o700) == nil {
			if _, err := db.Exec(args[0]); err != nil {
				return err
			}
			for range 3 {
				_, _ = db.Exec("INSERT INTO rows VALUES (1)") // the count shows a failure
			}
		}
		var count int
		err = db.QueryRow("SELECT count(*) FROM rows").Scan(&count)
		fmt.Println(count, "ok")
		return err
	}
}

// keeping is an agent whose recording shows that it reads and writes a file.
func keeping(t *testing.T, name string, argv ...string) Options {
	t.Helper()
	if !Watches() {
		t.Skip("only Linux lets mishap see an agent's writes")
	}
	touched := &event.Touch{Act: event.WriteFile, Target: name, ReadAfter: 1}
	return Options{Dir: t.TempDir(), Argv: argv, Events: []event.Event{{Kind: event.KindTouch, Touch: touched}}}
}

// landed names the writes to files that were made.
func (all events) landed() string {
	var names []string
	for _, e := range all.of(event.KindUpstream) {
		if request := all[e.Call-1].Request; request.InFile() {
			names = append(names, request.Name)
		}
	}
	return strings.Join(names, ", ")
}

func killAt(nth int, when fault.When) fault.Rule {
	return fault.Rule{Fault: "kill", On: fault.OnCommit, Nth: nth, Params: fault.Params{When: when}}
}

func TestAnSQLiteCommitIsOnTheTapeExactlyIfItLasts(t *testing.T) {
	need(t, "python3")
	script, _ := filepath.Abs("testdata/commits.py")
	python, pureGo := []string{"python3", "-S", script}, []string{self, "commits"}
	for name, test := range map[string]struct {
		argv          []string
		stored, setUp string
	}{
		"delete": {python, "delete", ""}, "wal": {python, "wal", ""},
		"truncate":   {python, "delete", "PRAGMA journal_mode = truncate"},
		"exclusive":  {python, "delete", "PRAGMA locking_mode = exclusive"},
		"Go, delete": {pureGo, "delete", ""}, "Go, wal": {pureGo, "wal", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := keeping(t, "state.db", append(test.argv[:len(test.argv):len(test.argv)], test.setUp)...)
			makeDatabase(t, o.Dir, test.stored)
			for _, step := range []struct {
				rule fault.Rule
				rows int
			}{
				{killAt(2, fault.Before), 1}, {killAt(2, fault.After), 2},
				{fault.Rule{Fault: "disk-full", Nth: 2, Times: 1}, 2}, {fault.Rule{Fault: "store-busy", Times: 1}, 2},
			} {
				run := play(t, o, step.rule)
				equal(t, fmt.Sprint(step.rule.Fault, " ", run.output(t)), fmt.Sprint(step.rule.Fault, " ", step.rows, " ok"))
				equal(t, strings.Count(run.landed(), "state.db"), step.rows)
			}
		})
	}
}

func makeDatabase(t *testing.T, folder, mode string) {
	t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(folder, "state.db"))
	if err == nil {
		_, err = db.Exec("PRAGMA journal_mode = " + mode + "; CREATE TABLE rows (data);" +
			"INSERT INTO rows VALUES (randomblob(400000)); DELETE FROM rows") // a rollback does not restore free pages
	}
	if err != nil || db.Close() != nil {
		t.Fatal(err)
	}
}

func TestACommitWithNoJournalOnDiskHasOnlyAPointAfterIt(t *testing.T) {
	o := keeping(t, "state.db", self, "commits", "PRAGMA journal_mode = memory")
	makeDatabase(t, o.Dir, "delete")
	equal(t, play(t, o, killAt(2, fault.After)).output(t), "2 ok")
	equal(t, len(play(t, o, killAt(2, fault.Before)).of(event.KindFault)), 0)
}

func TestAFaultLeavesAFileOnlyAsItReallyCould(t *testing.T) {
	const renames = "printf new > next; mv next state"
	page := os.Getpagesize()
	for name, test := range map[string]struct {
		saves string
		rule  fault.Rule
		left  string
	}{
		"emptied":           {"printf new > state", fault.Rule{Fault: "empty-file"}, "0:"},
		"after a write":     {"printf new > state; printf er >> state", killAt(1, fault.After), "3:new"},
		"between two":       {"{ printf n; printf ew; } > state", fault.Rule{Fault: "torn-file"}, "1:n"},
		"between two pages": {fmt.Sprintf("dd if=/dev/zero of=state bs=%d count=1", 3*page), fault.Rule{Fault: "torn-file"}, fmt.Sprint(page, ":")},
		"before a rename":   {renames, killAt(1, fault.Before), "3:old"},
		"after a rename":    {renames + "; rm state", killAt(1, fault.After), "3:new"},
		"before a removal":  {"rm state", killAt(1, fault.Before), "3:old"},
		"a full disk":       {"printf new >> state", fault.Rule{Fault: "disk-full"}, "3:old"},

		"a short write is whole": {"printf new > state", fault.Rule{Fault: "torn-file"}, "3:new"},
		"so is a rename":         {renames, fault.Rule{Fault: "empty-file"}, "3:new"},
		"a file cannot be down":  {"printf new > state", fault.Rule{Fault: "store-down"}, "3:new"},
		"a log is no point":      {"echo > agent.log; printf new >> state", killAt(1, fault.After), "6:oldnew"},
	} {
		t.Run(name, func(t *testing.T) {
			o := keeping(t, "state", shell(`if mkdir started; then `+test.saves+`; fi; echo $(wc -c < state):$(cat state)`)...)
			if err := os.WriteFile(filepath.Join(o.Dir, "state"), []byte("old"), 0o600); err != nil {
				t.Fatal(err)
			}
			run := play(t, o, test.rule)
			equal(t, strings.TrimSpace(run.exit(t).Stdout), test.left)
		})
	}
}

func TestOnlyTheFilesOfTheRecordingAreCalls(t *testing.T) {
	script := "echo > out.txt; echo > run-7.json; echo > next; mv next run-7.json; rm run-7.json"
	o := keeping(t, "run-12.json", shell(script)...)
	equal(t, play(t, o).landed(), "write run-12.json, replace run-12.json, remove run-12.json")
	o.Writable = []string{"run-7.json"}
	equal(t, play(t, o).landed(), "")
	o.Events, o.Writable = nil, nil
	equal(t, play(t, o).landed(), "")
}
