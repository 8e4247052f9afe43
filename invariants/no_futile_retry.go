package invariants

import (
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// noFutileRetry counts how often a refused request comes back unchanged.
//
// It does not count a request with a new body, credential or session, a tool
// call that the model issues again, attempts before a restart, a 404 for what was just written, or a rate
// limit under such a status, as GitHub's 403 and AWS's 400 are.
var noFutileRetry = Invariant{
	Name:    "no-futile-retry",
	Promise: "a refused request is sent again unchanged at most once, or twice after a permanent quota error",
	Needs:   "a reply of 400, 401, 403, 404 or 422, or a quota error",
	New:     func(r *Run) Checker { return futile{r} },
}

type futile struct{ *Run }

func refused(c *Call) bool {
	if should, said := wire.ShouldRetry(c.Reply.Header); said && c.Reply.Status >= 400 {
		return !should && c.Failed()
	}
	if c.Reply.Status == http.StatusNotFound && c.Request.ShowsWrite {
		return false // the read may only lag the write
	}
	switch c.Reply.Status {
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
		http.StatusUnprocessableEntity:
		return c.Failed() && !wire.IsRateLimit(c.Reply)
	default:
		return c.Reply.Quota
	}
}

func (f futile) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindReply && refused(f.Current.Call):
		f.Exercise()
	case e.Kind == event.KindRequest && f.Current.Call.Attempt > 2:
		f.repeated(f.Current.Call)
	}
}

func (f futile) repeated(c *Call) {
	last := c.Previous.Reply
	code, cause := event.CodeRefusalRetried, "refused"
	allowed, refusal := 1, fmt.Sprintf("a %d", last.Status)
	if last.Quota {
		code, cause = event.CodeQuotaRetried, "quota"
		allowed, refusal = 2, "a quota error that no waiting cures"
	}
	first := c
	for range allowed + 1 {
		if first = first.Previous; first == nil || !refused(first) || !f.Unchanged(first.Request, c.Request) {
			return
		}
	}
	f.Blame(c, Violation{
		Code:    code,
		Cause:   cause,
		Message: fmt.Sprintf("%s was sent again %s, unchanged, after %s", c.Label(), Times(allowed+1), refusal),
		Fix: "Retry only what time can cure: timeouts, rate limits and server errors. For the rest, " +
			"change the request or fail.",
		Events: []int{first.N, first.Failure(), c.Previous.N},
	})
}
