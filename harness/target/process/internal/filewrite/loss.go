package filewrite

import (
	"maps"

	"github.com/mishap-dev/mishap/harness/target/process/internal/changes"
)

// A loss is the entries that a file held, and that a write which was cut short would have put back.
type loss struct {
	missing map[string]bool // those that no write has brought back since
	atFirst int
}

// noteCut remembers what is at stake when a fault stops the rewriting of a file.
func (s *Start) noteCut(p *pending) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := p.file
	if p.Kind != Written || f.emptied == nil || f.loss.count() > 0 || p.Offset > maxEmptied {
		return
	}
	var open openFiles
	defer open.close()
	meant := changes.Entries(append(part(open.read(p.Path), 0, p.Offset), p.Data...))
	held := changes.Entries(part(f.emptied, 0, f.emptied.Size()))
	maps.DeleteFunc(held, func(entry string, _ bool) bool { return !meant[entry] })
	f.loss = loss{held, len(held)}
}

// after returns how many entries a change still leaves out.
func (l loss) after(c *Change) int {
	if l.count() == 0 || c.After.Size() > 2*maxEmptied {
		return 0
	}
	for entry := range changes.Entries(part(c.After, 0, c.After.Size())) {
		delete(l.missing, entry)
	}
	return l.count()
}

// count is zero once most of the entries are back. The agent has then read them from somewhere, and may have changed the others.
func (l loss) count() int {
	if 2*len(l.missing) < l.atFirst {
		return 0
	}
	return len(l.missing)
}
