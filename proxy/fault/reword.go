package fault

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var reword = &Fault{
	Name: "reword", Layer: Model, On: []Role{OnWriteDecision}, Span: Lasting,
	Summary: "the model asks for the same write in other words, as it may after a restart",
	Apply: func(h *Hit) *event.Reply {
		return edit(func(answer *event.Answer, _ Params) string { return rewordCalls(answer, h.Call.Model) }).apply(h)
	},
}

func rewordCalls(answer *event.Answer, request *wire.Request) string {
	if len(answer.Calls) == 0 {
		return ""
	}
	for i, call := range answer.Calls {
		if !wire.IsFunctionCall(&call) {
			continue // a command, a patch or free text has no other words that are sure to mean the same
		}
		arguments := reworded(call.Arguments, " Thank you.")
		if !request.Accepts(call.Name, arguments) { // a strict schema may limit the prose
			arguments = reworded(call.Arguments, "")
		}
		answer.Calls[i].Arguments = arguments
	}
	return "the model used other words"
}

// reworded changes spacing and adds to prose, and never touches a name, an id or an amount.
func reworded(arguments, addition string) string {
	const proseWords = 4
	var fields []string
	gjson.Parse(arguments).ForEach(func(key, value gjson.Result) bool {
		raw := value.Raw
		if value.Type == gjson.String && len(strings.Fields(value.Str)) >= proseWords {
			raw = strings.TrimSuffix(raw, `"`) + addition + `"`
		}
		fields = append(fields, key.Raw+" : "+raw)
		return true
	})
	return "{ " + strings.Join(fields, ", ") + " }"
}
