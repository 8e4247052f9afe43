package proxy

import (
	"errors"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// A chain runs the faults that are due at one call or point, each wrapped around the next.
type chain struct {
	link  *Link
	task  string
	place fault.Place
	call  *call // nil at a point
	err   error // of the fault that gave the reply, if it has one
}

// run returns the reply that the faults decided on, or nil if they all let the call through.
func (c *chain) run(due []*armed) *event.Reply {
	faults := c.link.proxy.Faults
	for i, rule := range due {
		if c.link.IsCut() || c.call != nil && c.call.left.Load() {
			break
		}
		memo, ok := faults.claim(rule, c.task)
		if !ok {
			continue
		}
		h := &host{chain: c, rule: rule, memo: memo, inner: due[i+1:]}
		hit := &fault.Hit{Host: h, Params: rule.Params, Task: c.task, Step: c.place.Step(), Memo: memo}
		if c.call != nil {
			hit.Call = &c.call.Call
		}
		reply := rule.Kind.Apply(hit)
		if !h.fired {
			faults.unclaim(rule)
		}
		if reply != nil {
			c.err = rule.Kind.Err
			return reply
		}
	}
	return nil
}

// host is what one fault of a chain can do.
type host struct {
	*chain
	rule  *armed
	memo  *fault.Memo
	inner []*armed
	fired bool
}

func (h *host) Fire(detail string) {
	p := h.link.proxy
	h.fired = true
	p.Faults.fire(h.rule, h.task, h.memo)
	e := event.Event{
		Kind: event.KindFault, Task: h.task, Start: h.link.start,
		Fault: &event.Fault{
			Name: h.rule.Fault, Rule: h.rule.id, Step: h.place.Step(), Detail: detail, Leaves: h.rule.Kind.Leaves,
			Passing: h.call != nil && h.rule.Passes(),
		},
	}
	if h.call != nil {
		e.Call = h.call.N
		h.call.faulted.Store(true)
		if h.rule.Kind.Leaves == event.PeerDead {
			h.call.killedPeer.Store(true)
		}
	}
	p.Log.Append(e)
}

func (h *host) Forward() *event.Reply {
	if h.call == nil {
		return nil
	}
	if reply := h.run(h.inner); reply != nil {
		return reply
	}
	return h.call.serveWhole()
}

func (h *host) ForwardLater(delay time.Duration) { h.call.lateBy.Store(int64(max(delay, 1))) }

func (h *host) Hold(delay time.Duration) { h.wait(delay, nil) }

func (h *host) HoldUntil(done func() bool) {
	const longestPause = 100 * time.Millisecond
	for pause := time.Millisecond; !done() && h.call.park(pause, nil); {
		pause = min(2*pause, longestPause)
	}
}

func (h *host) Yield(delay time.Duration) { h.wait(delay, h.link.proxy.nextAnswer()) }

func (h *host) wait(delay time.Duration, early <-chan struct{}) {
	if h.call != nil {
		h.call.park(delay, early)
		return
	}
	h.link.process.Excuse(delay) // unlike a call, a point cannot be timed out
	clock := h.link.proxy.Clock
	clock.sleepUntil(clock.Now()+delay, h.link.cut, early, nil)
}

func (h *host) EnableFailpoint(name, term string) {
	_ = h.link.proxy.Failpoints.Enable(name, term) // only a bad term fails
}

func (h *host) RestartContainers() {
	p := h.link.proxy
	began, err := p.Clock.Now(), errors.New("the run has none")
	if p.RestartContainers != nil {
		err = p.RestartContainers()
		h.link.process.Excuse(p.Clock.Now() - began)
	}
	if err != nil {
		h.link.Doubt(&event.Doubt{
			Code: event.CodeHarnessTrouble, Voids: true, Reason: "the containers could not be restarted: " + err.Error(),
			Remedy: "List one under containers in mishap.yaml, with an image that can start twice.",
		})
	}
}

func (h *host) Now() time.Time { return h.link.proxy.Clock.Time() }

func (h *host) Process() fault.Process { return h.link.process }
