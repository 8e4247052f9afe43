package touch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// MayBeStore reports whether a file's name leaves it open that the file holds state or effects.
func MayBeStore(name string) bool {
	return !IsLog(name) && !cacheName.MatchString(name) && MayHoldEffects(name)
}

// MayHoldEffects also allows for a log or a cache, which mishap.yaml can list under effects.
func MayHoldEffects(name string) bool {
	return !lockName.MatchString(name) && !IsToolchain(name) && !gitName.MatchString(name)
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
	read := FilesOf(Tables(events, rules))
	for i := range events {
		if r := events[i].Request; r != nil && r.InFile() && slices.Contains(read, Family(r.Resource)) {
			names = append(names, r.Resource)
		}
	}
	names = slices.DeleteFunc(names, rules.IsWritable)
	slices.Sort(names)
	return slices.Compact(names)
}

// Transcripts lists the families of the text files to which a good run adds its conversation, entry by entry.
func Transcripts(events []event.Event) (families []string) {
	for _, e := range events {
		if r := e.Request; r != nil && r.Wire == event.FileWire && r.Class == event.Write &&
			slices.Contains(r.Holds, event.HoldsConversation) && !slices.Contains(families, r.Table) {
			families = append(families, r.Table)
		}
	}
	return families
}

func (c change) altersContents() bool {
	return c.act != event.CreateFolder && c.act != event.ChangeMode
}

// scratchName matches a folder or a file that is named as temporary.
var scratchName = regexp.MustCompile(`(?i)(^|[/._$-])te?mp(dir|[a-z0-9_]{8})?([/._-]|$)`)

// isScratch reports whether a file that came and went is more likely to have been an upload, say, than state.
func isScratch(name string) bool {
	return scratchName.MatchString(name) && !stateName.MatchString(name) && !checkpointName.MatchString(name)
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
		case t.Act == event.RemoveFile && made && at < calls && !isJournal && MayBeStore(t.Target) && !isScratch(t.Target):
			names = append(names, t.Target)
		}
	}
	return names
}

// Match returns the one that a file of another run stands for, or "".
func (s StoreFiles) Match(name string) string {
	if slices.Contains(s, name) {
		return name
	}
	family := Family(name)
	for _, known := range s {
		if standsFor(family, Family(known)) {
			return known
		}
	}
	for _, known := range s {
		if standsFor(withFolderOf(known, name), known) {
			return known
		}
	}
	return ""
}

// withFolderOf gives a file the recorded one's folder, if mkdtemp may have made both.
// Its last six or eight characters are random, and now and then look like a word.
func withFolderOf(recorded, name string) string {
	const random = 8
	own, other := path.Base(path.Dir(name)), path.Base(path.Dir(recorded))
	if fixed := len(own) - random; fixed <= 0 || len(own) != len(other) || own[:fixed] != other[:fixed] || !scratchName.MatchString(name) {
		return name
	}
	return path.Join(path.Dir(path.Dir(name)), other, path.Base(name))
}

// standsFor reports whether a run's family of files is the recorded one.
// Each run has folders of its own, where the recording used the user's.
func standsFor(family, recorded string) bool {
	mark, rest, _ := strings.Cut(family, "/")
	isMoved := mark == "$TMPDIR" || mark == "{run_dir}"
	return family == recorded || isMoved && strings.HasSuffix("/"+recorded, "/"+rest)
}
