package process

import (
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/target/process/internal/filewrite"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// A viewNeed learns whether the supervisor must intercept an agent's reads, to show it the files
// that it wrote. That costs time, and most agents write nothing that they read again.
type viewNeed struct {
	tried  atomic.Bool // a baseline has ended
	proven atomic.Bool // the agent has written, or read back, a file that matters
}

// needsReads reports whether a start's reads are intercepted.
func (r *run) needsReads() bool {
	if r.watched {
		return true
	}
	need := &r.files.need
	return !need.tried.Load() || need.proven.Load() || r.changed.Load()
}

// noteChange reports whether the change is to a file that the agent may read again.
func (r *run) noteChange(path string) (matters bool) {
	r.changed.Store(true)
	if matters = !touch.IsLog(r.places.name(path)); matters {
		r.files.need.proven.Store(true)
	}
	return matters
}

// newSupervisor returns what answers the start's system calls, or nil where the system allows none.
func (s *start) newSupervisor() *supervisor.Supervisor {
	if !s.support.Supervises {
		return nil
	}
	v := &supervisor.Supervisor{View: s.view, Reads: s.needsReads(), Route: s.route, Refused: s.refuseChange}
	v.Bind, v.Moved, v.IsMishap = s.bind, s.moved, s.isMishap
	if s.watched {
		v.Watcher = s.watcher
	}
	if s.fileWrites != nil {
		v.Editor = &filewrite.Start{Files: s.fileWrites, Link: s.Link, N: s.Number}
	}
	if v.Reads {
		v.Instead = s.patchedBundle
	}
	if s.recording {
		// Offline an MCP server never runs, so what it does is not the agent's doing.
		v.Exempt = func(pid int) bool {
			_, isWrapper := s.wrappers.Load(pid)
			return isWrapper
		}
		return v
	}
	v.Writable = s.writablePaths()
	v.Found = func() {
		if s.watched {
			s.files.need.proven.Store(true)
		}
	}
	v.Changed = func(path string) {
		if s.noteChange(path) && !v.Reads {
			// The harness repeats a run with a doubt, and by then reads are intercepted.
			s.doubtOnce(&event.Doubt{
				Code:   event.CodeHarnessTrouble,
				Reason: "the agent wrote a file that its baseline did not, before mishap was ready to show it that file",
				Remedy: "Play the scenario by itself.",
				Voids:  true,
			})
		}
	}
	return v
}
