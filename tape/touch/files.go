package touch

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// Created lists the files and folders that were not there before the events.
func Created(events []event.Event) (names []string) {
	seen := map[string]bool{}
	for i := range events {
		t := events[i].Touch
		if t == nil || !t.Act.OnFile() || seen[t.Target] {
			continue
		}
		seen[t.Target] = true
		// A repository would be broken without the objects that its branches have come to point at.
		if creates(t.Act) && !strings.Contains("/"+t.Target, "/.git/") {
			names = append(names, t.Target)
		}
	}
	return names
}

func creates(act event.Act) bool { return act == event.CreateFile || act == event.CreateFolder }

// A file is what was done to one file.
type file struct {
	name      string
	family    string
	changes   []change
	created   bool
	gone      bool
	readAfter int
	// journalled means that it is an SQLite database.
	journalled bool
	holds      []event.Holding
}

// A change is an act, and the number of its event.
type change struct {
	act event.Act
	n   int
}

// database returns the SQLite database whose changes pass through a file.
func database(name string) (string, bool) {
	if base, ok := strings.CutSuffix(name, "-wal"); ok {
		return base, true
	}
	return strings.CutSuffix(name, "-journal")
}

// changedFiles leaves out files that came and went, and new folders that the run put something in.
func changedFiles(events []event.Event) (files []*file) {
	byName := map[string]*file{}
	filled, touched := map[string]bool{}, map[string]bool{}
	for i := range events {
		if t := events[i].Touch; t != nil {
			touched[t.Target] = true
		}
	}
	for i := range events {
		t := events[i].Touch
		if t == nil || !t.Act.OnFile() {
			continue
		}
		filled[path.Dir(t.Target)] = true
		name, isJournal := database(t.Target)
		if strings.HasSuffix(t.Target, "-journal") && !touched[name] {
			name, isJournal = t.Target, false // a rollback journal's database is written too, so this is only a name
		}
		if isJournal && t.Act != event.WriteFile && t.Act != event.LeaveFile {
			continue
		}
		f := byName[name]
		if f == nil {
			f = &file{name: name, family: Family(name), created: creates(t.Act)}
			byName[name] = f
			files = append(files, f)
		}
		f.add(t, events[i].N, isJournal)
	}
	return slices.DeleteFunc(files, func(f *file) bool {
		return len(f.changes) == 0 || f.created && (f.gone || filled[f.name])
	})
}

func (f *file) add(t *event.Touch, n int, isJournal bool) {
	f.readAfter = cmp.Or(f.readAfter, t.ReadAfter)
	switch {
	case t.Act == event.LeaveFile:
		f.holds = append(f.holds, t.Holds...)
	case f.journalled && !isJournal && t.Act == event.WriteFile:
		// A database itself is written when its journal is folded in, which says nothing of who changed it.
	default:
		f.journalled = f.journalled || isJournal
		f.gone = t.Act == event.RemoveFile
		f.changes = append(f.changes, change{t.Act, n})
	}
}

func (f *file) has(holding event.Holding) bool { return slices.Contains(f.holds, holding) }
