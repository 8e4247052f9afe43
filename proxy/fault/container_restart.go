package fault

import "github.com/mishap-dev/mishap/tape/event"

// ContainerRestart is the name of the fault that only a target with containers can allow.
const ContainerRestart = "container-restart"

// It is opt-in, as an image that keeps nothing on disk loses its data whatever the agent does.
var containerRestart = &Fault{
	Name: ContainerRestart, Layer: Orchestration, On: []Role{OnCall, OnPoint},
	Needs: ContainerRestart, OptIn: true, Span: Momentary,
	Summary:  "the run's containers are killed, and start again with what they had put on disk; the call waits for that",
	Defaults: Params{When: After},
	Apply: func(h *Hit) *event.Reply {
		reply := h.reach("the containers were killed and started again")
		h.RestartContainers()
		return reply
	},
}
