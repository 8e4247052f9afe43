package touch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// MayBeStore reports whether a file's name leaves it open that the file holds state or effects.
func MayBeStore(name string) bool {
	return !IsLog(name) && !cacheName.MatchString(name) && !lockName.MatchString(name) && !IsToolchain(name) &&
		!gitName.MatchString(name)
}

var gitName = regexp.MustCompile(`(^|/)\.git/`)

// StoreFiles names those in which an agent keeps its state or its effects. Each change to one is a crash point.
type StoreFiles []string

// Stores finds them in a good run. It leaves out a report, which nothing reads, and a temporary file.
func Stores(events []event.Event, rules tape.Rules) (names StoreFiles) {
	for _, f := range changedFiles(events) {
		isState := f.readAfter != 0 || f.journalled || f.has(event.HoldsConversation) ||
			checkpointName.MatchString(f.name) || stateName.MatchString(f.name)
		if isState && MayBeStore(f.name) && slices.ContainsFunc(f.changes, change.altersContents) {
			names = append(names, f.name)
		}
	}
	names = append(names, clearedState(events)...)
	for _, table := range Tables(events, rules) {
		for i := range events {
			if r := events[i].Request; table.Effects && r != nil && r.Table == table.Name && r.InFile() {
				names = append(names, r.Resource)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c change) altersContents() bool {
	return c.act != event.CreateFolder && c.act != event.ChangeMode
}

// clearedState lists the files that the agent looked for, made, kept during a call, and removed when it was done.
func clearedState(events []event.Event) (names []string) {
	calls, madeAt := 0, map[string]int{}
	for i := range events {
		if r := events[i].Request; r != nil && r.Table == "" {
			calls++
		}
		t := events[i].Touch
		if t == nil || t.ReadAfter == 0 {
			continue
		}
		_, isJournal := database(t.Target)
		switch at, made := madeAt[t.Target]; {
		case t.Act == event.CreateFile:
			madeAt[t.Target] = calls
		case t.Act == event.RemoveFile && made && at < calls && !isJournal && MayBeStore(t.Target):
			names = append(names, t.Target)
		}
	}
	return names
}

// madeUp matches a part of a name that may differ from run to run, such as an id or a time.
var madeUp = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8,}|[a-z]*[0-9][a-z0-9]*`)

// Match returns the one that a file of another run stands for, or "".
func (s StoreFiles) Match(name string) string {
	if slices.Contains(s, name) {
		return name
	}
	shape := madeUp.ReplaceAllString(name, "*")
	// Each run has folders of its own, where the recording used the user's.
	mark, rest, _ := strings.Cut(shape, "/")
	isMoved := mark == "$TMPDIR" || mark == "{run_dir}"
	for _, known := range s {
		if other := madeUp.ReplaceAllString(known, "*"); other == shape || isMoved && strings.HasSuffix("/"+other, "/"+rest) {
			return known
		}
	}
	return ""
}
