package process

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// How long a service must make no call, to be taken to have done with a task.
const (
	// briefQuiet is for one that has made all the calls that were expected.
	briefQuiet = 50 * time.Millisecond
	usualQuiet = 2 * time.Second
	// backOffQuiet is for one whose last call failed, on top of any wait that was demanded.
	backOffQuiet = 10 * time.Second
)

// anyNumber is how many calls are expected of a service that may be doing its task twice.
const anyNumber = -1

// An activity follows the calls of each open task, to tell when a service has gone quiet.
type activity struct {
	clock *proxy.Clock
	thaw  func() time.Duration

	mu    sync.Mutex
	tasks map[string]*taskActivity
	open  map[int]*taskActivity // by call
	// beats counts the requests and replies of all tasks.
	beats atomic.Int64
}

type taskActivity struct {
	open, succeeded int
	last            time.Duration
	failure         *event.Reply // the last reply, if it is one
	// callback names the call that says how the latest request went, and calledBack means that it has.
	callback   string
	calledBack bool
	// told means that it has at least tried to, or that a doubt has made waiting for that useless.
	told bool
}

func watchActivity(run *runner.Run) *activity {
	p := run.Proxy
	a := &activity{clock: p.Clock, thaw: run.Thaw, tasks: map[string]*taskActivity{}, open: map[int]*taskActivity{}}
	p.Log.Observe(a.observe)
	return a
}

func (a *activity) observe(e *event.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch t := a.tasks[e.Task]; {
	case e.Kind == event.KindSettled:
		delete(a.tasks, e.Task)
	case e.Kind == event.KindTask:
		a.tasks[e.Task] = new(taskActivity)
	case e.Reply != nil && a.open[e.Call] != nil:
		t = a.open[e.Call]
		delete(a.open, e.Call)
		t.open--
		a.beats.Add(1)
		if t.last, t.failure = e.At, e.Reply; !e.Reply.Failed {
			t.succeeded++
			t.failure = nil
		}
	case e.Doubt != nil && e.Doubt.Voids:
		for name, t := range a.tasks {
			t.told = t.told || e.Task == "" || e.Task == name
		}
	case t == nil:
	case e.Request != nil && e.Request.Peer.InPlan() && e.Request.Class != event.Listen:
		t.open++
		a.beats.Add(1)
		a.open[e.N] = t
		t.calledBack = e.Request.Name == t.callback && answers.InCallback(e.Request).State != event.ClaimAccepted
		t.told = t.told || t.callback != "" && answers.TellsEnd(t.callback, e.Request)
	case e.Delivery != nil && e.Delivery.Asks():
		t.callback, t.calledBack = e.Delivery.Callback, false
	case e.Claim != nil:
		t.last = e.At
	}
}

// wasCutOff reports whether a task is in the middle of a call, or was when its process ended.
func (a *activity) wasCutOff(task string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.tasks[task]
	return t != nil && (t.open > 0 || t.failure != nil && t.failure.End == event.Severed)
}

// hasMade reports whether so many of a task's calls have succeeded, or it has called back.
func (a *activity) hasMade(task string, calls int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.tasks[task]
	return t != nil && (t.succeeded >= calls || t.calledBack && t.failure == nil)
}

// owesCallback reports whether a task has yet to try the callback that it should make.
func (a *activity) owesCallback(task string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.tasks[task]
	return t != nil && t.callback != "" && !t.told
}

func (a *activity) hasCalled(task string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.tasks[task]
	return t != nil && (t.open+t.succeeded > 0 || t.failure != nil)
}

// isFailing reports whether a task's last call failed.
func (a *activity) isFailing(task string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.tasks[task] != nil && a.tasks[task].failure != nil
}

// isCalling reports whether a task has a call open.
func (a *activity) isCalling(task string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.tasks[task] != nil && a.tasks[task].open > 0
}

// awake is when every frozen process has woken, and had time to act. Silence before then shows nothing.
func (a *activity) awake() time.Duration {
	if thaw := a.thaw(); thaw > 0 {
		return thaw + usualQuiet
	}
	return 0
}

// quietFor is how long a task has had no call or claim.
func (a *activity) quietFor(task string) time.Duration {
	awake := a.awake()
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.tasks[task]
	if t == nil || t.open > 0 {
		return 0
	}
	return a.clock.Now() - max(t.last, awake)
}

// silentFor is how long a task has had no reply or claim, whatever calls it has open.
func (a *activity) silentFor(task string) time.Duration {
	awake := a.awake()
	a.mu.Lock()
	defer a.mu.Unlock()
	if t := a.tasks[task]; t != nil {
		return a.clock.Now() - max(t.last, awake)
	}
	return 0
}

// awaitQuiet returns once a task has gone quiet. That is soon, after so many calls, or its callback, have succeeded.
// Its caller holds the clock, unless time is never skipped.
func (a *activity) awaitQuiet(ctx context.Context, task string, expected int) {
	for pause := briefQuiet; ; pause = min(2*pause, usualQuiet/4) {
		left := a.untilQuiet(task, expected)
		if left <= 0 || !a.clock.Rest(ctx, min(left, pause), nil) {
			return
		}
	}
}

func (a *activity) untilQuiet(task string, expected int) time.Duration {
	awake := a.awake()
	a.mu.Lock()
	defer a.mu.Unlock()
	t, quiet := a.tasks[task], usualQuiet
	switch {
	case t == nil:
		return 0
	case t.open > 0:
		return usualQuiet
	case expected == 0, t.failure == nil && expected != anyNumber && (t.succeeded >= expected || t.calledBack):
		quiet = briefQuiet
	case t.failure != nil:
		quiet = backOffQuiet + t.failure.Wait
	}
	return max(t.last, awake) + quiet - a.clock.Now()
}
