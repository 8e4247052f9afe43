package fault

import "github.com/mishap-dev/mishap/tape/event"

// breakOff comes after some text, which a streaming agent has shown by then. A reset or a stall comes before any.
var breakOff = &Fault{
	Name: "break-off", Layer: Model, On: []Role{OnAnswer}, Hows: []string{"reset", "silence"},
	Summary: "half of the answer's text arrives, and then the stream is reset or goes silent",
	Fits:    edit(breakOffEdit).fits,
	Apply: func(h *Hit) *event.Reply {
		reply, edited := edit(breakOffEdit).try(h)
		if edited {
			if reply.End = event.Reset; h.How == "silence" {
				reply.End = silent
			}
		}
		return reply
	},
}

func breakOffEdit(answer *event.Answer, p Params) string {
	if len(answer.Calls) > 0 || answer.Text == "" {
		return ""
	}
	answer.Finish, answer.Text = event.Unfinished, firstHalf(answer.Text)
	return "half of the text came, and then " + map[string]string{"reset": "a reset", "silence": "silence"}[p.How]
}
