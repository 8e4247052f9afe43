package fault

import (
	"errors"

	"github.com/mishap-dev/mishap/tape/event"
)

// ErrTorn tells whoever makes a write to make the part of it that a kill could leave, and then to kill the agent.
var ErrTorn = errors.New("mishap: injected kill during a write")

// Neither fits a rename or an SQLite commit, which a kill cannot tear.
var (
	// A sweep has no need of it, as its kill before the same write leaves the same.
	emptyFile = &Fault{
		Name: "empty-file", Layer: Orchestration, On: []Role{OnCommit}, Span: Momentary, Traits: Crashes | Restarts,
		OnRequest: true,
		Summary:   "SIGKILL, when a file has been created or truncated and not yet written; then a restart",
		FitsPoint: func(point *event.Point) bool { return point.Empty }, Lacking: "a file that is written in place",
		Apply: func(h *Hit) *event.Reply {
			h.Fire("the agent was killed, and the file was left empty")
			h.Process().Kill()
			return broken(silent)
		},
	}
	tornFile = &Fault{
		Name: "torn-file", Layer: Orchestration, On: []Role{OnCommit}, Span: Momentary, Traits: Crashes | Restarts,
		Err:       ErrTorn,
		Summary:   "SIGKILL, between two writes in a row to a file, or between two pages of one; then a restart",
		FitsPoint: func(point *event.Point) bool { return point.Tearable }, Lacking: "a file that is written in parts",
		Apply: storeError("the agent was killed, and the file was left partly written"),
	}
)
