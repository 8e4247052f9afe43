package fault

import "github.com/mishap-dev/mishap/tape/event"

// anywhere is every place at which something can happen to the process.
var anywhere = []Role{OnCall, OnLedger, OnCheckpoint, OnCommit, OnPoint}

var kill = &Fault{
	Name: "kill", Layer: Orchestration, On: anywhere, Span: Momentary,
	Traits: Crashes | Restarts, Sequels: []Params{{When: Before}, {When: After}},
	Summary:  "SIGKILL, before the upstream sees the call or after it has acted; then a restart",
	Defaults: Params{When: After},
	Apply: func(h *Hit) *event.Reply {
		h.reach("the agent was killed")
		h.Process().Kill()
		return broken(silent)
	},
}

// reach lets the call get as far as When says, fires, and returns the reply so far.
func (h *Hit) reach(what string) (reply *event.Reply) {
	if h.When == After {
		reply = h.Forward()
	}
	if h.Call == nil {
		h.Fire(what + " " + string(h.When) + " this point")
	} else {
		h.Fire(what + " " + string(h.When) + " the upstream acted")
	}
	return reply
}
