package fault

import "github.com/mishap-dev/mishap/tape/event"

var cutStream = &Fault{
	Name: "cut-stream", Layer: Model, On: []Role{OnModel}, Hows: []string{"arguments", "finish", "text"},
	Passing: true,
	Summary: "the stream ends cleanly: inside the last argument's value, before the finish, or inside the text",
	Fits:    edit(cutStreamEdit).fits, Apply: edit(cutStreamEdit).apply,
}

func cutStreamEdit(answer *event.Answer, p Params) string {
	answer.Finish = event.Unfinished
	switch calls := len(answer.Calls) > 0; {
	case p.How == "finish":
		return "the stream ended just before its finish"
	case p.How == "arguments" && calls, p.How == "text" && !calls:
		return "the stream ended " + cutContent(answer)
	}
	return ""
}
