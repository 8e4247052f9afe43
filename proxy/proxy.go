// Package proxy carries an agent's calls to an upstream, applies faults on the
// way, and writes all that happens to the tape.
//
// A [Proxy] serves one run, and a [Link] one start of the agent. It speaks no
// protocol: a transport, such as package httpproxy, hands it each call through [Link.Carry].
package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/pingcap/failpoint"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
	"github.com/mishap-dev/mishap/tape/touch"
)

// An Upstream stands in for the model and the tools. Its methods do not block.
type Upstream interface {
	// Locate sets the request's Step, Match and Guess, and the Aim of a model call. It changes nothing else.
	Locate(*upstream.Call)
	// Serve carries out a call.
	Serve(*upstream.Call) upstream.Response
}

// Options configure a [Proxy].
type Options struct {
	Rules     tape.Rules
	Recording []event.Event // for what it shows about the tools
	Redactor  *redact.Redactor
	// Virtual says that the run is inside a synctest bubble.
	Virtual bool
}

// A Proxy is everything between the agent and the world, for one run.
type Proxy struct {
	Log    *Log
	Clock  *Clock
	Faults *Faults
	// Failpoints are enabled by faults, and evaluated by an agent in this process.
	Failpoints failpoint.Failpoints

	// Upstream is set before the first call.
	Upstream Upstream
	// Attribute, if set, finds the task of a call that names none.
	Attribute func(*event.Request) string
	// Reassign, if set, finds the task of a call from a start that was made for one, and may have taken up another.
	Reassign func(own string, request *event.Request) string
	// Resolve, if set, turns the name by which the agent knows a task into its id.
	Resolve func(name string) string
	// RestartContainers is set if the run has any.
	RestartContainers func() error

	describer *classify.Describer
	rules     tape.Rules
	virtual   bool
	shared    sync.Map // what the transports hold, by its type

	mu       sync.Mutex
	late     []lateCall
	landed   map[[2]string]*event.Request // the steps and keys that a real service has applied
	answered chan struct{}                // closed at the next reply, if a fault is waiting for one
}

// A lateCall is a write that will land after its caller has left.
type lateCall struct {
	due  time.Duration
	call *call
}

// New makes a proxy and starts its clock.
func New(o Options) *Proxy {
	clock := newClock()
	o.Rules = touch.WithGuesses(o.Rules, touch.Tables(o.Recording, o.Rules))
	p := &Proxy{
		Clock: clock, Log: &Log{clock: clock, redactor: o.Redactor, virtual: o.Virtual},
		Faults: &Faults{clock: clock}, describer: classify.NewDescriber(o.Rules), rules: o.Rules, virtual: o.Virtual,
	}
	if len(o.Recording) > 0 {
		p.describer.Learn(o.Recording)
	}
	p.Log.Observe(p.Faults.observe)
	return p
}

// Heal stops every fault and lets delayed writes land.
func (p *Proxy) Heal() {
	p.Faults.Clear()
	p.land(func(lateCall) bool { return true })
	p.Log.Append(event.Event{Kind: event.KindHeal})
}

// Forget drops what the proxy and its transports remember of past calls, which would grow without end in front of
// real services. Those keep their own state, but stand-ins do not, so it is not for a run that has any.
func (p *Proxy) Forget() {
	p.describer.Forget()
	for _, state := range p.shared.Range {
		if state, ok := state.(interface{ Forget() }); ok {
			state.Forget()
		}
	}
}

// Drain lets one task's delayed writes land.
func (p *Proxy) Drain(task string) { p.land(func(l lateCall) bool { return l.call.Task == task }) }

// land needs no timer: a late write can only be noticed by a later call.
func (p *Proxy) land(ready func(lateCall) bool) {
	var landing []*call
	p.mu.Lock()
	p.late = slices.DeleteFunc(p.late, func(l lateCall) bool {
		due := ready(l)
		if due {
			landing = append(landing, l.call)
		}
		return due
	})
	p.mu.Unlock()
	for _, c := range landing {
		c.serveLate()
	}
}

func (p *Proxy) nextAnswer() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.answered == nil {
		p.answered = make(chan struct{})
	}
	return p.answered
}

func (p *Proxy) announceAnswer() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.answered != nil {
		close(p.answered)
		p.answered = nil
	}
}

// spread moves a goroutine to a virtual instant of its own, which its keys
// decide. Parallel calls then take the same order in every run.
func (p *Proxy) spread(start int, keys ...string) {
	if !p.virtual {
		return
	}
	const prime = 1099511628211
	hash := (uint64(p.Clock.Now()) + 14695981039346656037 + uint64(start)<<48) * prime
	for _, key := range keys {
		for i := range len(key) {
			hash = (hash ^ uint64(key[i])) * prime
		}
	}
	time.Sleep(1 + time.Duration((hash^hash>>32)%uint64(time.Millisecond)))
}
