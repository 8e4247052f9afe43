package invariants

import (
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

// spareProbes is how many probes may succeed unseen, as when their worker dies before it has read the reply.
const spareProbes = 2

// A service is what the tape shows of one resource, and of the breakers in front of it.
type service struct {
	open int // calls
	// streak holds, by start, the failures since `since`, when anything else last happened there.
	streak map[int][]*Call
	since  *event.Event
	// trips holds each breaker's latest opening, by start or under 0 if all share it.
	trips map[int]*trip
}

type trip struct {
	opened, halfOpen *event.Event
	closed           bool
	successes        int // of calls sent since it was half-open
}

func (s *safeguards) service(resource string) *service {
	if s.services[resource] == nil {
		s.services[resource] = &service{streak: map[int][]*Call{}, trips: map[int]*trip{}}
	}
	return s.services[resource]
}

func (v *service) tripFor(start int) *trip {
	if own := v.trips[start]; own != nil {
		return own
	}
	return v.trips[0]
}

func (v *service) endStreak(e *event.Event) {
	clear(v.streak)
	v.since = e
}

func (s *safeguards) observeBreakers(e *event.Event) {
	switch c := s.Current.Call; {
	case e.Kind == event.KindRequest:
		v := s.service(c.Request.Resource)
		s.shouldBeOpen(v, c)
		v.open++
	case e.Kind == event.KindReply:
		s.replied(s.service(c.Request.Resource), c, e)
	case e.Kind == event.KindReport && e.Report.Name == event.Breaker:
		s.breakerChanged(s.service(e.Report.Resource), e)
	case e.Kind == event.KindExit:
		for _, v := range s.services {
			delete(v.trips, e.Start)
			delete(v.streak, e.Start)
		}
	}
}

// isDown reports whether any breaker would hold the call against its service.
func isDown(c *Call) bool {
	r := c.Reply
	return r.End == event.Refused || r.End == event.Reset && r.Status < http.StatusMultipleChoices ||
		r.End == event.Abandoned && r.Silent > 0 && r.Status == 0 ||
		r.Failed && r.Status >= http.StatusInternalServerError && r.Header.Get("Idempotent-Replayed") == ""
}

func (s *safeguards) replied(v *service, c *Call, e *event.Event) {
	v.open--
	if !isDown(c) {
		v.endStreak(e)
	} else if v.since == nil || c.N > v.since.N && !s.InTransit(c, v.since.At) {
		v.streak[c.Start] = append(v.streak[c.Start], c)
	}
	if t := v.tripFor(c.Start); t != nil && t.halfOpen != nil && c.N > t.halfOpen.N && !c.Failed() {
		if t.successes++; !t.closed {
			s.shouldBeClosed(c.Request.Resource, t, e)
		}
	}
}

func (s *safeguards) breakerChanged(v *service, e *event.Event) {
	owner := e.Start
	if e.Report.Shared {
		owner = 0
	}
	v.endStreak(e)
	switch t := v.trips[owner]; {
	case e.Report.State == event.BreakerOpen:
		s.Exercise()
		v.trips[owner] = &trip{opened: e}
	case t == nil:
	case e.Report.State == event.BreakerClosed:
		t.closed = true
	case t.halfOpen == nil:
		t.halfOpen = e
	default:
		s.shouldBeClosed(e.Report.Resource, t, e)
	}
}

// shouldBeOpen blames a call that follows enough failures in a row. While another is open, it may yet break the row.
func (s *safeguards) shouldBeOpen(v *service, c *Call) {
	limit, failed := s.promises.BreakerOpensAfter, v.streak[c.Start]
	if limit == 0 || len(failed) < limit || v.open > 0 || s.InTransit(c, failed[len(failed)-1].ReplyAt) {
		return
	}
	if t := v.tripFor(c.Start); t != nil && !t.closed {
		return // breaker-holds judges one that says it is open
	}
	s.Blame(c, Violation{
		Code: event.CodeBreakerNeverOpened, Subject: c.Request.Resource, Cause: "never-opened",
		Message: fmt.Sprintf("%s failed %s in a row and was called again; its breaker should open after %d",
			c.Request.Resource, Times(len(failed)), limit),
		Fix: "Count every attempt that times out, breaks or gets a 5xx. " +
			"Report the breaker as open, under the resource's name, and stop calling.",
		Events: []int{failed[0].N, failed[0].Failure(), failed[len(failed)-1].N},
	})
}

// shouldBeClosed is given an event which shows that the breaker is not.
func (s *safeguards) shouldBeClosed(resource string, t *trip, e *event.Event) {
	if limit := s.promises.BreakerClosesAfter; limit > 0 && t.successes >= limit+spareProbes {
		s.Violate(Violation{
			Code: event.CodeBreakerNeverClosed, Subject: resource, Cause: "never-closed", Task: e.Task,
			Message: fmt.Sprintf("the breaker for %s was still not closed after %d good calls; it should close after %d",
				resource, t.successes, limit),
			Fix:    "Close the breaker once its probes have succeeded, and report that.",
			Events: []int{t.opened.N, t.halfOpen.N, e.N},
		})
	}
}
