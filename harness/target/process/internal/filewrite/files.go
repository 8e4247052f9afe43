// Package filewrite makes a call of each change to a file in which an agent keeps its state or its
// effects: a write, a rename, a removal or an SQLite commit. Faults hit the points on either side.
package filewrite

import (
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/tape/event"
)

// maxEmptied is the size of the largest file whose contents are remembered when it is emptied.
const maxEmptied = 16 << 20

// Files are those of one run, as all its starts share them.
type Files struct {
	// Name returns a file's name on the tape, or "" if its changes are no calls.
	Name func(path string) string
	// Find returns where the file at a path really is.
	Find func(path string) string
	// Describe may be nil.
	Describe Describer
	// IsLog, if set, reports whether a file's changes are calls only where they are described.
	IsLog func(name string) bool

	calls atomic.Int64 // other than to a store

	mu    sync.Mutex
	files map[string]*file // by path
}

// A file is what is remembered of one from change to change.
type file struct {
	database *database // nil for any other file
	emptied  *io.SectionReader
	changes  int
	loss     loss
	// streak counts the writes that a start has made since the last call or truncation.
	streak   int
	streakIn *Start
	streakAt int64
}

// Observe takes the run's next event.
func (f *Files) Observe(e *event.Event) {
	if e.Request != nil && e.Request.Table == "" {
		f.calls.Add(1)
	}
}

// splitSuffix takes off the ending that SQLite gives to a file beside its database.
func splitSuffix(path string) (base, suffix string) {
	for _, suffix := range []string{journalSuffix, walSuffix, indexSuffix} {
		if base, ok := strings.CutSuffix(path, suffix); ok {
			return base, suffix
		}
	}
	return path, ""
}

func (f *Files) at(path string) *file {
	if f.files == nil {
		f.files = map[string]*file{}
	}
	if f.files[path] == nil {
		f.files[path] = &file{}
	}
	return f.files[path]
}

// subject returns the file that an edit belongs to, which for a journal is its database.
func (f *Files) subject(e *supervisor.Edit, open *openFiles) (path, suffix string) {
	path, suffix = splitSuffix(e.Path)
	if known := f.files[path]; known != nil && known.database != nil {
		return path, suffix
	}
	contents := open.read(f.Find(path))
	isNew := contents.Size() == 0 && exists(f.Find(path)) &&
		(suffix != "" || e.Offset == 0 && e.Op == supervisor.Write && isDatabase(inMemory(e.Data)))
	if isNew || isDatabase(contents) {
		f.at(path).database = &database{}
		return path, suffix
	}
	return e.Path, ""
}

// change returns what an edit would do to the file that it belongs to, or nil if that is not yet to be seen.
func (f *Files) change(e *supervisor.Edit, path, suffix string, open *openFiles) *Change {
	known, place := f.at(path), f.Find(path)
	var c *Change
	switch whole := suffix == ""; {
	case whole && e.Op == supervisor.Replace:
		c = &Change{Kind: Replaced, Before: open.read(place), After: open.read(f.Find(e.From))}
	case whole && e.Op == supervisor.Remove:
		c = &Change{Kind: Removed, Before: open.read(place), After: inMemory(nil)}
	case known.database != nil:
		c = known.database.edit(e, suffix, func(suffix string) string { return f.Find(path + suffix) }, open)
	case e.Op == supervisor.Truncate && e.Offset == 0:
		if old := open.read(place); old.Size() > maxEmptied {
			known.emptied = nil
		} else if old.Size() > 0 { // one that a kill left empty is still to be compared with what it held
			known.emptied = inMemory(part(old, 0, old.Size()))
		}
		known.streak = 0
		known.changes++
	case e.Op == supervisor.Write:
		c = &Change{Kind: Written, Before: open.read(place), Offset: e.Offset, Data: e.Data}
		if e.Appends {
			c.Offset = c.Before.Size()
		}
		c.After = patched(c.Before, c.Offset, c.Data)
		if old := known.emptied; old != nil {
			c.Emptied = io.NewSectionReader(old, 0, old.Size())
		}
	}
	if c != nil {
		c.Name, c.Path = f.Name(path), place
	}
	return c
}

// settle notes that a change has been made.
func (f *file) settle(kind Kind) {
	f.changes++
	switch kind {
	case Written:
	case Committed:
		f.database = &database{}
	default:
		*f = file{changes: f.changes, loss: f.loss}
	}
}
