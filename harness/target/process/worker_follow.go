package process

import (
	"sync"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
)

// progress is how a task stands with the workers, as far as their calls show.
type progress struct {
	// start is the one that made the latest call for it, or 0.
	start int
	// dropped means that this start has died with it, and no other has taken it over.
	dropped bool
	// whole means that as many calls have succeeded as were recorded, with no trouble between or after them.
	whole bool
	// shared means that a start took it over from one that was still alive, and may still be at work on it.
	shared bool
	// outlivedLine means that a call began or ended after the submit line had exited.
	outlivedLine bool
	// mayRepeat means that its last call went wrong after a write with no key had landed, which a retry would repeat.
	mayRepeat bool
	// wallFrom is when it was submitted, first taken, or last dropped.
	wallFrom time.Duration
	// demanded is the wait that its last reply asked for.
	demanded time.Duration

	// allQuiet is how long no task has had a call, and faultsOn means that a fault has fired and not yet healed.
	allQuiet time.Duration
	faultsOn bool
}

// A follower keeps the progress of each open task, across the starts that work on it.
type follower struct {
	clock    *proxy.Clock
	recorded *submission

	mu       sync.Mutex
	tasks    map[string]*followedTask
	calls    map[int]*followedTask
	unkeyed  map[int]bool // by open call
	lastCall time.Duration
	faultsOn bool
}

type followedTask struct {
	progress
	succeeded     int
	streak        int // of calls that have succeeded since the last trouble
	failing       bool
	lineEnded     bool
	landedUnkeyed bool
}

func follow(p *proxy.Proxy, recorded *submission) *follower {
	f := &follower{clock: p.Clock, recorded: recorded, tasks: map[string]*followedTask{}, calls: map[int]*followedTask{}}
	f.unkeyed = map[int]bool{}
	p.Log.Observe(f.observe)
	return f
}

func (f *follower) observe(e *event.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.tasks[e.Task]
	switch {
	case e.Delivery != nil:
		f.tasks[e.Task] = &followedTask{progress: progress{wallFrom: e.At}}
	case e.Kind == event.KindSettled:
		delete(f.tasks, e.Task)
	case e.Kind == event.KindHeal:
		f.faultsOn, f.lastCall = false, e.At
	case e.Fault != nil:
		f.faultsOn = true
		if t := f.calls[e.Call]; t != nil {
			t.streak = -1 // its reply may look well, and still fail the task
		}
	case e.Outcome != nil && e.Outcome.Effect == event.Applied && f.unkeyed[e.Call]:
		f.calls[e.Call].landedUnkeyed = true
	case e.Exit != nil:
		f.drop(e)
	case e.Reply != nil && f.calls[e.Call] != nil:
		f.calls[e.Call].replied(e.Reply)
		delete(f.calls, e.Call)
		delete(f.unkeyed, e.Call)
		f.lastCall = e.At
	case t == nil:
	case e.Claim != nil:
		t.lineEnded = true
	case e.Request != nil && f.recorded.isWork(e.Request):
		if t.start == 0 {
			t.wallFrom = e.At
		}
		f.unkeyed[e.N] = e.Request.Class == event.Write && e.Request.Key == ""
		t.shared = t.shared || t.start != 0 && t.start != e.Start && !t.dropped
		t.start, t.dropped, t.outlivedLine = e.Start, false, t.lineEnded
		f.calls[e.N], f.lastCall = t, e.At
	}
}

func (t *followedTask) replied(reply *event.Reply) {
	t.outlivedLine, t.demanded = t.lineEnded, reply.Wait
	if t.failing = reply.Failed; t.failing {
		t.streak = 0
		return
	}
	t.succeeded++
	t.streak++
}

// drop marks the tasks of a start that has exited. One that was asked to stop may have finished them first.
func (f *follower) drop(exit *event.Event) {
	for _, t := range f.tasks {
		finished := !t.failing && (t.streak >= f.recorded.calls ||
			exit.Exit.Stop == event.Terminated && t.succeeded >= f.recorded.calls)
		if t.start == exit.Start && !finished {
			t.dropped, t.streak, t.wallFrom = true, 0, exit.At
		}
	}
}

func (f *follower) progress(task string) (p progress) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if t := f.tasks[task]; t != nil {
		p = t.progress
		p.whole, p.mayRepeat = t.streak >= f.recorded.calls, t.landedUnkeyed && t.streak <= 0
	}
	p.allQuiet, p.faultsOn = f.clock.Now()-f.lastCall, f.faultsOn
	return p
}
