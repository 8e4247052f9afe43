package fault

import "github.com/mishap-dev/mishap/tape/event"

var malformedResult = &Fault{
	Name: "malformed-result", Layer: Tool, On: []Role{OnTool},
	Summary: "the tool does its work, and its result does not parse",
	Apply: func(h *Hit) *event.Reply {
		reply := h.rewriteResult("the result did not parse", func(result string) string {
			return "Warning: upstream cache is stale\n" + firstHalf(result)
		})
		reply.Failed = true
		return reply
	},
}
