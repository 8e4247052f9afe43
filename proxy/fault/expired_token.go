package fault

import "github.com/mishap-dev/mishap/tape/event"

var expiredToken = &Fault{
	Name: "expired-token", Layer: Tool, On: []Role{OnCall}, Span: Momentary, Leaves: event.TokenExpired,
	Summary: "the OAuth access token expires: each call that bears it gets a 401, open ones too; a new token works",
	Lacking: "a token that the recording shows being issued",
	Fits:    func(request *event.Request, _ Params) bool { return request.Renewable },
	Apply: func(h *Hit) *event.Reply {
		h.Fire("its access token expired") // the stand-ins do the rest
		return h.Forward()
	},
}
