package fault

import (
	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

var driftedResult = &Fault{
	Name: "drifted-result", Layer: Tool, On: []Role{OnTool}, Span: Momentary,
	Summary: "the result has a new shape: it moves into an envelope",
	Apply: func(h *Hit) *event.Reply {
		return h.rewriteResult("the result came in a new shape", func(result string) string {
			if !gjson.Valid(result) {
				result = string(gjson.AppendJSONString(nil, result))
			}
			return `{"version":2,"data":` + result + `}`
		})
	},
}
