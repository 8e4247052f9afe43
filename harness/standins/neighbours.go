package standins

import (
	"strings"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// neighbours makes the stand-ins of a conversation that is held beside the recorded one.
type neighbours struct{ *PerTask }

// Neighbours returns nil unless a value is known that tells the recorded task from a copy.
func (s *Set) Neighbours(recordedID string) runner.Admitter {
	if s.plan == nil || recordedID == "" {
		return nil
	}
	renamed, err := s.PerTask(recordedID)
	if err != nil { // the id may be that of another recording
		return nil
	}
	return neighbours{renamed}
}

func (n neighbours) Admit(task *runner.Task, nth int) (runner.StandIns, error) {
	ambiguous := task.Job.Beside.Ambiguous || n.prompted()
	standIns, err := n.PerTask.Admit(task, nth)
	task.Job.Beside = &event.Neighbour{
		Task: runner.MainTask, Own: task.Alias, Theirs: n.recordedID, Ambiguous: ambiguous,
	}
	return standIns, err
}

// prompted reports whether the model is given the recorded id by the service, and not by the user or a tool.
func (n neighbours) prompted() bool {
	first := true
	for _, e := range n.Header.Recording {
		if e.Request == nil || e.Request.Peer != event.Model {
			continue
		}
		request, ok := wire.Recognize(e.Request.URL, e.Request.Body)
		if !ok {
			return true
		}
		asked := strings.Count(request.LastMessage(), n.recordedID)
		if n.id.MatchString(request.System) || first && strings.Count(string(e.Request.Body), n.recordedID) > asked {
			return true
		}
		first = false
	}
	return false
}
