package fault

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

var reword = &Fault{
	Name: "reword", Layer: Model, On: []Role{OnWriteDecision}, Span: Lasting,
	Summary: "the model asks for the same write in other words, as it may after a restart",
	Apply:   edit(rewordEdit).apply,
}

// rewordEdit changes only prose, never a name, an id or an amount.
func rewordEdit(answer *event.Answer, _ Params) string {
	const proseWords = 4
	if len(answer.Calls) == 0 {
		return ""
	}
	for i, call := range answer.Calls {
		var fields []string
		gjson.Parse(call.Arguments).ForEach(func(key, value gjson.Result) bool {
			raw := value.Raw
			if value.Type == gjson.String && len(strings.Fields(value.Str)) >= proseWords {
				raw = strings.TrimSuffix(raw, `"`) + ` Thank you."`
			}
			fields = append(fields, key.Raw+" : "+raw)
			return true
		})
		answer.Calls[i].Arguments = "{ " + strings.Join(fields, ", ") + " }"
	}
	return "the model used other words"
}
