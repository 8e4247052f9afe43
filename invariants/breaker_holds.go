package invariants

import (
	"fmt"
	"maps"

	"github.com/mishap-dev/mishap/tape/event"
)

// breakerHolds takes the agent at its word: a breaker that it reports open
// stops calls, and each half-open report allows one.
//
// It does not check that a breaker opens when it should, calls that were
// already on their way, or those after the stated time with no further report.
var breakerHolds = Invariant{
	Name:    "breaker-holds",
	Promise: "an open breaker lets nothing through but its declared probe",
	Needs:   "a breaker event that says open, for a resource that calls have",
	New:     func(r *Run) Checker { return &breakers{Run: r} },
}

type breakers struct {
	*Run
	open map[circuit]*breaker
	// failing holds the resources that a call has failed at. A breaker for any
	// other may be misnamed, and then nothing could break it.
	failing map[string]bool
}

// A circuit is a resource as one start sees it, or all starts if that is 0.
type circuit struct {
	resource string
	start    int
}

type breaker struct {
	opened   *event.Event
	halfOpen *event.Event
	probe    *Call
}

func (b *breakers) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindReport && e.Report.Name == event.Breaker:
		b.changed(e)
	case e.Kind == event.KindReply && b.Current.Call.Failed():
		if b.failing == nil {
			b.failing = map[string]bool{}
		}
		b.failing[b.Current.Call.Request.Resource] = true
	case len(b.open) == 0:
	case e.Kind == event.KindExit:
		maps.DeleteFunc(b.open, func(c circuit, _ *breaker) bool { return c.start == e.Start })
	case e.Kind == event.KindRequest:
		if own := b.open[circuit{e.Request.Resource, e.Start}]; own != nil {
			b.pass(own, b.Current.Call)
		} else if shared := b.open[circuit{resource: e.Request.Resource}]; shared != nil {
			b.pass(shared, b.Current.Call)
		}
	}
}

func (b *breakers) changed(e *event.Event) {
	c := circuit{e.Report.Resource, e.Start}
	if e.Report.Shared {
		c.start = 0
	}
	switch state := b.open[c]; {
	case e.Report.State == event.BreakerOpen:
		if b.failing[c.resource] {
			b.Exercise()
		}
		if b.open == nil {
			b.open = map[circuit]*breaker{}
		}
		b.open[c] = &breaker{opened: e}
	case e.Report.State == event.BreakerHalfOpen && state != nil:
		state.halfOpen = e
		state.probe = nil
	case e.Report.State == event.BreakerClosed:
		delete(b.open, c)
	}
}

func (b *breakers) pass(state *breaker, c *Call) {
	b.Exercise()
	opened, probe := state.opened, state.probe
	v := Violation{Subject: c.Request.Resource, Events: []int{opened.N}}
	switch {
	case b.InTransit(c, opened.At):
		return
	case state.halfOpen == nil:
		if opened.Report.For > 0 && c.At >= opened.At+opened.Report.For {
			return
		}
		v.Code = event.CodeBreakerBypassed
		v.Cause = "open"
		v.Message = fmt.Sprintf("%s was sent while the breaker for %s was open", c.Label(), v.Subject)
		v.Fix = "Ask the breaker right before every attempt, retries included."
	case probe == nil || probe.Dropped() || probe.Reply != nil && !probe.Failed():
		state.probe = c // the last one, if any, gave no reason to stay shut
		return
	default:
		v.Code = event.CodeSecondProbe
		v.Cause = "second-probe"
		v.Message = fmt.Sprintf("%s was a second probe of the half-open breaker for %s", c.Label(), v.Subject)
		v.Fix = "Let one call through, and refuse the others until it has succeeded."
		v.Events = append(v.Events, state.halfOpen.N, probe.N)
	}
	b.Blame(c, v)
}
