package touch

import (
	"cmp"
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
		if creates(t.Act) {
			names = append(names, t.Target)
		}
	}
	return names
}

func creates(act event.Act) bool { return act == event.CreateFile || act == event.CreateFolder }

// A file is what was done to one file.
type file struct {
	name      string
	changes   []change
	created   bool
	gone      bool
	readAfter int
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

// changedFiles leaves out folders, and files that came and went.
func changedFiles(events []event.Event) (files []*file) {
	byName := map[string]*file{}
	journalled := map[string]bool{}
	for i := range events {
		t := events[i].Touch
		if t == nil || !t.Act.OnFile() {
			continue
		}
		name, isJournal := database(t.Target)
		// A database itself is written when its journal is folded in, which says nothing of who changed it.
		if isJournal && t.Act != event.WriteFile || !isJournal && journalled[name] && t.Act == event.WriteFile {
			continue
		}
		f := byName[name]
		if f == nil {
			f = &file{name: name, created: creates(t.Act)}
			byName[name] = f
			files = append(files, f)
		}
		if isJournal {
			journalled[name] = true
		}
		if f.readAfter == 0 {
			f.readAfter = t.ReadAfter
		}
		f.gone = t.Act == event.RemoveFile
		if t.Act != event.CreateFolder {
			f.changes = append(f.changes, change{t.Act, events[i].N})
		}
	}
	return slices.DeleteFunc(files, func(f *file) bool { return len(f.changes) == 0 || f.created && f.gone })
}

// isState reports whether a file is where the agent keeps its own progress. Such a file is
// written whatever the tool, or else around the writes that mishap sees, to guard them.
func (f *file) isState(all spans) bool {
	type extent struct{ first, last int }
	changed := map[*Span]extent{}
	for _, c := range f.changes {
		if span := all.at(c.n); span != nil {
			changed[span] = extent{cmp.Or(changed[span].first, c.n), c.n}
		}
	}
	named := namedLike(f.name, stateWords)
	read := f.readAfter > 0
	if len(changed) == 0 {
		return named || read
	}
	if len(changed) == len(all) {
		last := f.changes[len(f.changes)-1].n
		afterEveryTool := !slices.ContainsFunc(all, func(s Span) bool { return s.To > last })
		besideARead := slices.ContainsFunc(all, func(s Span) bool { return s.FirstWrite == 0 && s.allSeen() })
		if afterEveryTool || besideARead || named && read {
			return true
		}
	}
	for span, e := range changed {
		guards := read && f.readAfter < span.FirstWrite
		surrounds := e.first < span.FirstWrite && span.FirstWrite < e.last
		if !guards || !named && !surrounds {
			return false
		}
	}
	return true
}
