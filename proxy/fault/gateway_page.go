package fault

import (
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

var gatewayPage = &Fault{
	Name: "gateway-page", Layer: Network, On: []Role{OnCall}, Fits: overHTTP,
	Summary:  "a gateway answers with an HTML error page; the upstream sees nothing",
	Defaults: Params{Status: http.StatusBadGateway},
	Apply: func(h *Hit) *event.Reply {
		h.Fire(fmt.Sprintf("the agent saw a %d in HTML", h.Status))
		return errorPage(h.Status)
	},
}

func errorPage(status int) *event.Reply {
	title := fmt.Sprintf("%d %s", status, http.StatusText(status))
	page := "<html><head><title>" + title + "</title></head><body><h1>" + title + "</h1></body></html>\n"
	return plain(status, "text/html", page)
}
