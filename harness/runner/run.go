package runner

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
	"github.com/mishap-dev/mishap/tape/redact"
)

// Options say how one run is made.
type Options struct {
	// Wall is zero unless the user has set one.
	Wall time.Duration
	// Model is what the model's stand-in does after a failed tool call.
	Model event.Choice
	// Baseline marks a run with no fault that others are fitted to. It is watched more closely.
	Baseline bool
	// Warm asks for warm starts. The case's [Warmer] must be prepared.
	Warm bool
	// Observers are given each event, with the log locked.
	Observers []func(*event.Event)
	// History is one that they add each event to.
	History *history.History
}

// A Script is what happens in a run: a [Scenario], a [Drill] or a [Rehearsal].
type Script interface {
	play(*Run)
}

// A Run is one playing of a script on a case.
type Run struct {
	// Context ends when the run does. In virtual time it belongs to the bubble.
	Context context.Context
	// Proxy has the run's log and clock.
	Proxy    *proxy.Proxy
	Model    event.Choice
	Baseline bool
	Warm     bool

	of     *Case
	target Target
	// admitter makes the stand-ins of the tasks that are fed to the agent: a drill's, or a scenario's tries.
	admitter Admitter
	history  *history.History // to be read with the log locked
	wall     time.Duration
	// interrupted says that the caller's context has ended, which a bubble cannot see.
	interrupted atomic.Bool
	// end kills every start. What is unsettled then is settled after the last exit.
	end context.CancelFunc

	queue       queue
	open        openTasks
	extraStarts atomic.Int64
	// pending counts deliveries and delayed faults, and background what goes on until the end.
	pending, background goroutineGroup

	mu       sync.Mutex
	launched int
	running  map[int]*process
	thaw     time.Duration // when the last freeze ends
	// killed means that goroutines may have been cut off, which is no leak of the agent's.
	killed bool
	// err is the first trouble of the harness's own.
	err error
}

// Play makes one run. All that comes of it is in its events.
func Play(ctx context.Context, c *Case, script Script, o Options) {
	play(ctx, c, script, o, c.Redactor.Fork())
}

func play(ctx context.Context, c *Case, script Script, o Options, redactor *redact.Redactor) *Run {
	r := newRun(c, o)
	if scenario, ok := script.(Scenario); ok {
		r.admitter = scenario.Copier
		if r.admitter == nil && scenario.overlaps() {
			r.admitter = c.Neighbours
		}
	}
	outer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		r.interrupted.Store(true) // first, so that a run whose context ends knows why
		cancel()
	})()
	opened := make(chan *proxy.Log, 1)
	perform := func(ctx context.Context) {
		r.Context, r.end = context.WithCancel(ctx)
		defer r.end()
		r.openProxy(o, redactor)
		opened <- r.Proxy.Log
		r.perform(script)
	}
	if !c.Header.VirtualClock {
		perform(outer)
	} else if leaked, stuck := inBubble(perform, eventCount(opened)); stuck != "" {
		r.Proxy.Log.Abort(&event.Doubt{
			Code:   event.CodeVirtualTimeStopped,
			Reason: "virtual time stopped, because the agent is blocked on something real: " + stuck,
			Remedy: stuckRemedy,
			Voids:  true,
		})
		return r
	} else if leaked && !r.killed {
		const orphan = "a goroutine was still blocked a minute after the agent had returned"
		r.Proxy.Log.Append(event.Event{Kind: event.KindOrphan, Text: orphan})
	}
	for _, task := range r.open.all() {
		r.settle(task.ID)
	}
	r.Proxy.Log.Append(event.Event{Kind: event.KindClose})
	return r
}

// Attend opens a run whose agent somebody else starts and gives its tasks to, as with `mishap proxy`.
// Only the arrival of the case's tasks is known. End cuts the link, heals the faults and closes the tape.
func Attend(c *Case, observe func(*event.Event)) (r *Run, link *proxy.Link, end func()) {
	o := Options{Wall: NoWall, Model: event.Retries, Observers: []func(*event.Event){observe}}
	r = newRun(c, o)
	r.openProxy(o, c.Redactor)
	for i := range c.Tasks {
		r.arrive(&c.Tasks[i], i, nil)
	}
	link = r.Proxy.Connect(1, MainTask, nil)
	return r, link, func() {
		link.Close()
		r.Proxy.Heal()
		r.Proxy.Log.Append(event.Event{Kind: event.KindClose})
	}
}

func newRun(c *Case, o Options) *Run {
	return &Run{
		Model: o.Model, Baseline: o.Baseline, Warm: o.Warm, of: c, wall: wallFor(c, o.Wall), history: o.History,
		running: map[int]*process{},
	}
}

func (r *Run) openProxy(o Options, redactor *redact.Redactor) {
	header := &r.of.Header
	r.Proxy = proxy.New(proxy.Options{
		Rules: header.Rules, Recording: header.Recording, Redactor: redactor, Virtual: header.VirtualClock,
	})
	r.pending.clock, r.background.clock = r.Proxy.Clock, r.Proxy.Clock
	if o.Wall != NoWall {
		guard := &runawayGuard{limits: header.Rules.Limits, halt: r.halt, tasks: map[string]*guardedTask{}}
		r.Proxy.Log.Observe(guard.observe)
	}
	for _, observer := range o.Observers {
		r.Proxy.Log.Observe(observer)
	}
}

// eventCount counts the run's events for a watcher on another goroutine.
func eventCount(opened <-chan *proxy.Log) func() int {
	log := sync.OnceValue(func() *proxy.Log { return <-opened })
	return func() int { return log().Count() }
}

func (r *Run) perform(script Script) {
	// The last events are added outside the bubble, where time means something else.
	defer r.Proxy.Clock.SetRate(0)
	r.Proxy.Clock.Hold()
	var err error
	if r.target, err = r.of.Open(r); err != nil {
		r.trouble(err)
		return
	}
	defer r.target.Stop()
	if admitter, admits := r.target.(Admitter); admits {
		r.admitter = admitter
	} else {
		r.open.shared = r.Proxy.Upstream
	}
	if r.admitter != nil {
		r.Proxy.Upstream = &r.open
		r.Proxy.Reassign, r.Proxy.Resolve = r.open.reassign, r.open.resolve
		r.Proxy.Attribute = r.open.attribute
		r.Proxy.Log.Observe(func(e *event.Event) { r.open.observe(r.history, e) })
	}
	if _, calls := r.target.(Caller); calls {
		r.Proxy.Attribute = r.open.attribute
	}
	r.target.Start()
	script.play(r)
	r.stopAgent()
}

// ObserveShared gives the stand-ins of the whole run its events, but for those of tries, which have their own.
func (r *Run) ObserveShared(observe func(*event.Event)) {
	if r.admitter == nil {
		r.Proxy.Log.Observe(observe)
		return
	}
	var tries Tries
	r.Proxy.Log.Observe(func(e *event.Event) {
		if !tries.Observe(e) {
			observe(e)
		}
	})
}

// End ends the run before its script does.
func (r *Run) End() { r.end() }

// stopAgent kills every start, and waits until nothing is under way.
func (r *Run) stopAgent() {
	r.end()
	r.background.Wait()
	r.pending.Wait()
}

// sleep waits on the agent's clock, and reports whether the run is still going.
func (r *Run) sleep(d time.Duration) bool {
	return r.Proxy.Clock.Rest(r.Context, d, nil) && r.Context.Err() == nil
}

func (r *Run) sleepUntil(at time.Duration) bool { return r.sleep(at - r.Proxy.Clock.Now()) }

// later does something after a delay, and makes the run wait for it.
func (r *Run) later(delay time.Duration, do func()) {
	r.pending.Go(func() {
		if r.Proxy.Clock.Rest(r.Context, delay, nil) {
			do()
		}
	})
}

func (r *Run) doubt(doubt *event.Doubt) {
	r.Proxy.Log.Append(event.Event{Kind: event.KindDoubt, Doubt: doubt})
}

func (r *Run) trouble(err error) {
	r.mu.Lock()
	r.err = cmp.Or(r.err, err)
	r.mu.Unlock()
	r.doubt(&event.Doubt{
		Code:   event.CodeHarnessTrouble,
		Reason: "the harness could not do its part: " + err.Error(),
		Voids:  true,
	})
}

// halt stops a start that is out of control. It is called with the log locked.
func (r *Run) halt(start int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.running[start]; p != nil {
		go p.stop(event.Runaway)
	}
}
