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
		return &ceiling{Run: r, open: map[string][]*Call{}}
	},
}

// maxExcesses bounds the excesses that await judgement.
const maxExcesses = 100

type ceiling struct {
	*Run
	open   map[string][]*Call
	excess [][]*Call // each is the calls that were open when its last arrived
}

func (c *ceiling) Observe(e *event.Event) {
	for len(c.excess) > 0 && e.At > last(c.excess[0]).At+c.Transit() {
		c.confirm()
	}
	if e.Kind != event.KindRequest {
		return
	}
	resource := e.Request.Resource
	limit := c.Header.Rules.Limits.Concurrency[resource]
	if limit <= 0 {
		return
	}
	open := append(c.open[resource], c.Current.Call) //nolint:gocritic // Stored back below.
	open = slices.DeleteFunc(open, func(call *Call) bool { return call.Reply != nil || call.Process.Frozen })
	c.open[resource] = open
	if len(open) >= limit {
		c.Exercise()
	}
	if len(open) > limit && len(c.excess) < maxExcesses {
		c.excess = append(c.excess, slices.Clone(open))
	}
}

func last[T any](list []T) T { return list[len(list)-1] }

// confirm judges the oldest excess.
func (c *ceiling) confirm() {
	newest := last(c.excess[0])
	open := slices.DeleteFunc(c.excess[0], func(call *Call) bool {
		return call != newest && call.Dropped() && call.ReplyAt <= newest.At+c.Transit()
	})
	c.excess = c.excess[1:]
	resource := newest.Request.Resource
	if limit := c.Header.Rules.Limits.Concurrency[resource]; len(open) > limit {
		c.Blame(newest, Violation{
			Subject: resource,
			Code:    event.CodeOverConcurrency,
			Cause:   "over-limit",
			Message: fmt.Sprintf("%d calls to %s were open at once; the limit is %d", len(open), resource, limit),
			Fix: "Take a slot from one limiter per resource before each attempt, " +
				"and keep it until the body has been read.",
			Events: []int{open[0].N, open[len(open)-2].N},
		})
	}
}

func (c *ceiling) End() {
	for len(c.excess) > 0 {
		c.confirm()
	}
}
