package fault

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

var loseReply = &Fault{
	Name: "lose-reply", Layer: Tool, On: []Role{OnWrite, OnUndo, OnHosted}, Hows: []string{"reset", "504", "silence"},
	Traits: LeavesInDoubt, Sequels: []Params{{}},
	Passing: true,
	Summary: "the write is applied, and its reply is lost",
	Fits:    losable,
	Apply: func(h *Hit) *event.Reply {
		h.Forward()
		return lost(h, "")
	},
}

func losable(request *event.Request, p Params) bool { return p.How != "504" || overHTTP(request, p) }

func lost(h *Hit, sequel string) *event.Reply {
	switch h.How {
	case "504":
		h.Fire("the agent saw a 504" + sequel)
		return errorPage(http.StatusGatewayTimeout)
	case "silence":
		h.Fire("the agent saw no reply" + sequel)
		return broken(silent)
	default:
		h.Fire("the agent saw a reset" + sequel)
		return broken(event.Reset)
	}
}
