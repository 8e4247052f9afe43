package invariants

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// concurrencyCeiling counts the calls that are open at the proxy. The proxy
// may learn of an abandoned call just after its successor arrives, so an excess
// stands only if none is abandoned within the transit time.
//
// It does not count work that goes on upstream after the caller has left, nor
// the calls of a frozen start.
var concurrencyCeiling = Invariant{
	Name:    "concurrency-ceiling",
	Promise: "the open calls to each resource stay within its limit",
	Needs:   "a declared limit, and enough parallel calls to reach it",
	New: func(r *Run) Checker {
		if len(r.Header.Rules.Limits.Concurrency) == 0 {
			return nil
		}
		return &ceiling{checker: checker{r}, open: map[string][]*Call{}}
	},
}

type ceiling struct {
	checker
	open   map[string][]*Call
	excess [][]*Call // each is the calls that were open when its last arrived
}

func (c *ceiling) Observe(e *event.Event) {
	for len(c.excess) > 0 && e.At > last(c.excess[0]).At+c.transit() {
		c.confirm()
	}
	if e.Kind != event.KindRequest {
		return
	}
	resource := e.Request.Resource
	limit := c.header.Rules.Limits.Concurrency[resource]
	if limit <= 0 {
		return
	}
	open := append(c.open[resource], c.call) //nolint:gocritic // Stored back below.
	open = slices.DeleteFunc(open, func(call *Call) bool { return call.Reply != nil || call.visit.frozen })
	c.open[resource] = open
	if len(open) >= limit {
		c.Exercise()
	}
	if len(open) > limit && len(c.excess) < maxPerInvariant {
		c.excess = append(c.excess, slices.Clone(open))
	}
}

func last[T any](list []T) T { return list[len(list)-1] }

// confirm judges the oldest excess.
func (c *ceiling) confirm() {
	newest := last(c.excess[0])
	open := slices.DeleteFunc(c.excess[0], func(call *Call) bool {
		return call != newest && call.dropped() && call.ReplyAt <= newest.At+c.transit()
	})
	c.excess = c.excess[1:]
	resource := newest.Request.Resource
	if limit := c.header.Rules.Limits.Concurrency[resource]; len(open) > limit {
		c.blame(newest, Violation{
			Subject: resource,
			Code:    event.CodeOverConcurrency,
			Cause:   "over-limit",
			Message: fmt.Sprintf("%d calls to %s were open at once; the limit is %d", len(open), resource, limit),
			Fix:     "Take a slot from one limiter per resource before each attempt, and keep it until the body has been read.",
			Events:  []int{open[0].N, open[len(open)-2].N},
		})
	}
}

func (c *ceiling) End() {
	for len(c.excess) > 0 {
		c.confirm()
	}
}
