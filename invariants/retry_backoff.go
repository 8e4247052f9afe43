package invariants

import (
	"fmt"
	"net/http"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
	"github.com/mishap-dev/mishap/tape/wire"
)

// leastPause is more than a process needs to turn a failed call round. A busy
// machine only lengthens the time between two calls, so it can hide a missing pause but not invent one.
const leastPause = 25 * time.Millisecond

// retryBackoff times the retries after a 429 or a 5xx that named no wait. A
// random backoff is sometimes very short, so it takes two immediate retries
// in a row, and that in most of the run's retries of the call.
//
// It does not count a request with a new body, credential or address, a tool call
// that the model issues again, attempts before a restart, or a tape without times.
var retryBackoff = Invariant{
	Name:    "retry-backoff",
	Promise: "repeated retries after a 429 or a 5xx pause between them, and in a drill do not march in step",
	Needs:   "a call that is sent again twice after a 429 or a 5xx that names no wait",
	New: func(r *Run) Checker {
		if r.Header.Untimed {
			return nil
		}
		return &backoff{Run: r}
	},
}

type backoff struct {
	*Run
	paces []*pace
}

// A pace is how the retries of the calls with one name were timed.
type pace struct {
	name string
	// repeated counts the retries of a retry, and hasty those where neither had a pause.
	repeated, hasty int
	firstHasty      Violation
	rhythm          rhythm
}

// asksForRoom reports whether a reply calls for a pause, and leaves its length to the agent.
func asksForRoom(r *event.Reply) bool {
	return r.Wait == 0 && r.Header.Get("Retry-After") == "" &&
		(r.Status == http.StatusTooManyRequests || r.Status >= http.StatusInternalServerError || wire.IsRateLimit(r))
}

// pauseBefore is the longest that the agent can have paused before a call, if that is a plain retry.
func (b *backoff) pauseBefore(c *Call) (pause time.Duration, isRetry bool) {
	last := c.Previous
	if last == nil || !asksForRoom(last.Reply) || last.Request.Resource != c.Request.Resource ||
		!b.Unchanged(last.Request, c.Request) {
		return 0, false
	}
	// On a busy machine, the agent may have its reply well before the tape does.
	if b.Header.Source == tape.Played && !b.Header.VirtualClock {
		return c.At - last.At, true
	}
	return c.At - last.ReplyAt, true
}

func (b *backoff) Observe(e *event.Event) {
	if e.Kind != event.KindRequest {
		return
	}
	c := b.Current.Call
	pause, isRetry := b.pauseBefore(c)
	if !isRetry {
		return
	}
	p := b.paceOf(c)
	if b.Header.Drill != nil {
		p.rhythm.add(c, c.At-c.Previous.ReplyAt)
	}
	if _, repeated := b.pauseBefore(c.Previous); !repeated {
		return
	}
	b.Exercise()
	p.repeated++
	if !b.isHasty(c) {
		return
	}
	if p.hasty++; p.hasty == 1 {
		first := c.Previous.Previous
		p.firstHasty = Violation{
			Subject: c.Client(), Code: event.CodeNoPause, Cause: "no-pause", Task: c.Task.Name,
			Message: fmt.Sprintf("%s got a %d, and was sent again twice with no pause, the second time within %v",
				c.Label(), first.Reply.Status, max(About(pause), time.Millisecond)),
			Fix: "Pause before each retry but the first, for a random time that doubles with each attempt. " +
				"A service that is overloaded gets no better within milliseconds.",
			Events: []int{first.N, first.Failure(), c.Previous.N, c.N},
		}
	}
}

func (b *backoff) paceOf(c *Call) *pace {
	for _, p := range b.paces {
		if p.name == c.Request.Name {
			return p
		}
	}
	b.paces = append(b.paces, &pace{name: c.Request.Name})
	return b.paces[len(b.paces)-1]
}

// isHasty reports whether a call ends two rounds of immediate retries.
func (b *backoff) isHasty(c *Call) bool {
	least := leastPause
	if b.Header.VirtualClock {
		least = history.VirtualTransit
	}
	immediate := 0
	for attempt := c; ; attempt = attempt.Previous {
		if pause, isRetry := b.pauseBefore(attempt); !isRetry || pause >= least {
			return false
		}
		if immediate++; immediate >= 2 && immediate >= 2*b.copies(c) {
			return true
		}
	}
}

// copies is how often the good run sends this very request. Copies that are
// sent side by side, as when a model is sampled several times, look like each other's retries.
func (b *backoff) copies(c *Call) (n int) {
	sent := b.Matcher().Fingerprint(c.Request)
	for i := range b.Header.Recording {
		if r := b.Header.Recording[i].Request; r != nil && r.Name == c.Request.Name && b.Matcher().Fingerprint(r) == sent {
			n++
		}
	}
	return n
}

func (b *backoff) End() {
	for _, p := range b.paces {
		if 2*p.hasty > p.repeated {
			b.Violate(p.firstHasty)
		} else if v, inStep := p.rhythm.judge(b.Header.VirtualClock); inStep {
			b.Violate(v)
		}
	}
}
