package fault

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var rateLimit = &Fault{
	Name: "rate-limit", Layer: Tool, On: []Role{OnCall}, Fits: overHTTP,
	Hows:     []string{string(wire.WaitSeconds), string(wire.WaitDate), string(wire.WaitBody), string(wire.WaitNone)},
	Traits:   Refuses,
	Passing:  true,
	Summary:  "a 429, with the wait in seconds, as a date, in the body, or not given",
	Defaults: Params{Wait: 3 * time.Second},
	Apply: func(h *Hit) *event.Reply {
		f := wire.Failure{
			Problem: wire.RateLimited, Status: http.StatusTooManyRequests,
			Wait: h.Wait, Form: wire.WaitForm(h.How), Now: h.Now(),
		}
		if f.Form == wire.WaitNone {
			h.Fire("the agent saw a 429 that named no wait")
		} else {
			h.Fire(fmt.Sprintf("the agent saw a 429 that asked for %s (%s)", h.Wait, h.How))
		}
		reply := h.failure(f)
		if _, provider := h.encoder(); !provider {
			demandWait(reply, f)
		}
		return reply
	},
}

// demandWait states the wait as a plain HTTP service would.
func demandWait(reply *event.Reply, f wire.Failure) {
	seconds := int((f.Wait + time.Second - 1) / time.Second)
	switch f.Form {
	case wire.WaitSeconds:
		reply.Header.Set("Retry-After", strconv.Itoa(seconds))
	case wire.WaitDate:
		reply.Header.Set("Date", f.Now.UTC().Format(http.TimeFormat))
		reply.Header.Set("Retry-After", f.Now.Add(time.Duration(seconds)*time.Second).UTC().Format(http.TimeFormat))
	case wire.WaitBody:
		reply.Chunks[0].Data = fmt.Appendf(nil, `{"error":{"message":"Too many requests. Try again in %d seconds."}}`,
			seconds)
	case wire.WaitNone:
	}
}
