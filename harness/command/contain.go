package command

import (
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/command/internal/sandbox"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// A viewNeed learns whether an agent's reads must go through the view. Stopping
// each of them costs time, and most agents write nothing that they read again.
type viewNeed struct {
	tried  atomic.Bool // a baseline has ended
	proven atomic.Bool
}

// needsReads reports whether a start's reads are stopped.
func (r *run) needsReads() bool {
	need := &r.files.need
	return r.watched || !need.tried.Load() || need.proven.Load() || len(r.files.absent) > 0 && r.hidesState()
}

func (r *run) hidesState() bool {
	for _, path := range r.files.absent {
		if r.view.Find(path) != path && !touch.IsLog(r.places.name(path)) {
			return true
		}
	}
	return false
}

// noteChange reports whether the change is to a file that the agent may read again.
func (r *run) noteChange(path string) (matters bool) {
	if matters = !touch.IsLog(r.places.name(path)); matters {
		r.files.need.proven.Store(true)
	}
	return matters
}

// sandbox returns what the start runs under, or nil where the system has nothing to offer.
func (s *start) sandbox() (*sandbox.Rules, *sandbox.Supervisor) {
	if !s.powers.Supervises && s.recording {
		return nil, nil
	} else if !s.powers.Supervises {
		return s.walls(), nil
	}
	rules := &sandbox.Rules{Supervised: true, Network: true, Reads: s.recording || s.needsReads(), Data: s.watched}
	supervisor := &sandbox.Supervisor{View: s.view, Route: s.route, Refused: s.refuseChange}
	if s.watched {
		supervisor.Watcher = s.watcher
	}
	if rules.Reads {
		supervisor.Instead = s.trusting
	}
	if s.recording {
		// Offline an MCP server never runs, so what it does is not the agent's doing.
		supervisor.Exempt = func(pid int) bool {
			_, isWrapper := s.wrappers.Load(pid)
			return isWrapper
		}
		return rules, supervisor
	}
	rules.Writable = s.writablePaths()
	supervisor.Changed = func(path string) {
		if s.noteChange(path) && !rules.Reads {
			// The harness repeats a run with a doubt, and by then reads are stopped.
			s.doubtOnce(&event.Doubt{
				Code: event.CodeHarnessTrouble, Reason: "the agent wrote a file that its baseline did not, before mishap was ready to show it that file",
				Remedy: "Play the scenario by itself.", Voids: true,
			})
		}
	}
	return rules, supervisor
}
