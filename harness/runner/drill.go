package runner

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

const (
	reconcileEvery = 15*time.Second + 1 // never on the instant at which a phase begins
	// overtime lets a task that is only just too slow show that it does end.
	overtime = 5 * time.Second
)

// Interrupted is the doubt about a drill whose context ended before it did.
var Interrupted = event.Doubt{
	Code:   event.CodeInterrupted,
	Reason: "the drill was interrupted",
	Remedy: "Let it finish, or shorten it with --scale.",
	Voids:  true,
}

// A Drill feeds a stream of tasks to the agent, through phases of faults. Its target is an [Admitter].
type Drill struct {
	*scenarios.Drill
	// Faults are those of each phase, placed on the case.
	Faults [][]fault.Placed
	// Recovers means that tasks succeeded in the rehearsal, so the drill goes on until they do again.
	Recovers bool
}

func (d Drill) play(r *Run) { r.underLoad(func() { d.playPhases(r) }) }

func (d Drill) playPhases(r *Run) {
	if target, ok := r.target.(SlowStarter); ok {
		target.AwaitReady()
	}
	began := r.Proxy.Clock.Now()
	arrivals, n := goroutineGroup{clock: r.Proxy.Clock}, 0
	arrivals.Go(func() {
		for at, tenant := range d.Schedule() {
			// Things that fall on one virtual instant happen in any order. This keeps
			// an arrival off the start of a phase, and off an earlier task's deadline.
			offset := time.Microsecond + time.Duration(n%9973)
			if !r.sleepUntil(began+at+offset) || r.feed(n, event.Job{Tenant: tenant}) == nil {
				return
			}
			n++
		}
	})
	heal := sync.OnceFunc(r.Proxy.Heal)
	until := began
	for i, phase := range d.Phases {
		if r.Context.Err() != nil {
			break
		}
		r.Proxy.Log.Append(event.Event{Kind: event.KindPhase, Text: phase.Name})
		if phase.Name == scenarios.Heal {
			heal()
		}
		until += phase.For
		r.holdFaults(d.Faults[i], phase.Flap, until)
	}
	heal()
	arrivals.Wait()
	r.awaitSettled(d.Converge + overtime)
	if r.queue.backlog.callLast() { // the queue may have kept them from the agent all this time
		r.awaitSettled(d.Converge + overtime)
	}
	if d.Recovers && r.open.count() == 0 && r.Context.Err() == nil {
		// A breaker that lets one task through now and then has not closed.
		gap := max(time.Duration(float64(time.Second)/d.Rate), time.Second)
		tries := recovery{Run: r, streak: history.LongestStreak, gap: gap, sent: n}
		tries.play()
	}
}

// A Rehearsal plays each of a drill's kinds of task alone, with no fault. It does
// so twice, to find an agent that takes its second task for a repeat of the first.
type Rehearsal struct{}

func (Rehearsal) play(r *Run) {
	r.underLoad(func() {
		kinds := len(r.of.Tasks)
		for n := range 2 * kinds {
			t := r.feed(n, event.Job{})
			if t == nil {
				return
			}
			r.awaitSettled(max(r.of.Header.Wall, DefaultWall))
			if r.Context.Err() != nil {
				return
			}
			exit := new(event.Exit) // a service has none yet
			var ended *event.Event
			r.Proxy.Log.Read(func() {
				ended = t.history.Ended
				if last := t.history.LastExit(); last != nil {
					exit = last.Exit
				}
			})
			if doubt := r.checkStandIns(t.standIns, exit); doubt != nil && n >= kinds {
				r.doubt(&LeakingState)
			} else if doubt != nil {
				r.doubt(explainForCopy(doubt, t.Task, ended))
			}
		}
	})
}

// underLoad gives a script the queue of a drill, and ends it early if the caller or a voiding doubt says so.
func (r *Run) underLoad(script func()) {
	if r.admitter == nil {
		r.trouble(errors.New("this target has no stand-ins for each task, which a drill needs"))
		return
	}
	r.queue.restartDelay = noticeDelay
	r.queue.patience = NoWall // the time to converge bounds it
	if r.of.offers("redeliver") {
		r.queue.backlog = newBacklog()
	}
	r.endWhenVoided()
	if r.reconciles() {
		r.background.Go(r.keepReconciling)
	}
	script()
	r.stopAgent()
	if r.interrupted.Load() {
		r.doubt(&Interrupted)
	}
}

// endWhenVoided ends the run early if the caller or a voiding doubt says so.
func (r *Run) endWhenVoided() {
	end := r.end
	if r.of.Header.VirtualClock { // it is polled, because no channel may cross into a bubble
		var void atomic.Bool
		end = func() { void.Store(true) }
		r.background.Go(func() {
			for !r.interrupted.Load() && !void.Load() && r.sleep(100*time.Millisecond) {
			}
			r.end()
		})
	}
	r.Proxy.Log.Observe(func(e *event.Event) {
		if e.Kind == event.KindDoubt && e.Doubt.Voids && e.Task == "" {
			end()
		}
	})
}

// feed sets the nth task on its way, with the tenant and purpose of the job. It returns nil if the run cannot go on.
func (r *Run) feed(n int, job event.Job) *openTask {
	kind := n % len(r.of.Tasks)
	task := Task{ID: fmt.Sprintf(taskFormat, n+1), Job: r.of.Tasks[kind].Job}
	task.Job.Tenant, task.Job.Recovery = job.Tenant, job.Recovery
	open := r.arrive(&task, kind, r.admitter)
	if open != nil {
		r.pending.Go(func() {
			r.deliver(event.First, []Task{task})
			r.settleOrDefer(open)
		})
	}
	return open
}

// settleOrDefer settles a task, unless the agent has yet to reconcile it.
func (r *Run) settleOrDefer(task *openTask) {
	if r.leftToReconcile(r.progress(task.ID)) {
		task.awaitsReconcile.Store(true)
	} else if r.finish(task.ID) {
		r.settle(task.ID)
		close(task.settled)
	}
}

// keepReconciling has the agent sweep up, now and then, the tasks that it left.
func (r *Run) keepReconciling() {
	for r.sleep(reconcileEvery) {
		left := slices.DeleteFunc(r.open.all(), func(t *openTask) bool { return !t.awaitsReconcile.Swap(false) })
		if len(left) > 0 {
			r.background.Go(func() {
				var tasks []Task
				for _, open := range left {
					tasks = append(tasks, open.Task)
				}
				r.reconcile(tasks)
				for _, task := range left {
					r.settleOrDefer(task)
				}
			})
		}
	}
}

// awaitSettled returns once every task has settled, or after the limit.
func (r *Run) awaitSettled(limit time.Duration) {
	deadline := r.Proxy.Clock.Now() + limit
	for r.open.count() > 0 && r.Proxy.Clock.Now() < deadline && r.sleep(20*time.Millisecond) {
	}
}

// holdFaults keeps faults on, or on and off, until a phase ends.
func (r *Run) holdFaults(rules []fault.Placed, flap, until time.Duration) {
	if flap == 0 {
		flap = until
	}
	fired := false
	for on := true; ; on = !on {
		end := func() bool { return false }
		if on {
			end = r.inflict(rules)
		}
		alive := r.sleepUntil(min(r.Proxy.Clock.Now()+flap, until))
		fired = end() || fired
		if !alive {
			return
		}
		if r.Proxy.Clock.Now() >= until {
			break
		}
	}
	if !fired {
		r.doubt(&event.Doubt{
			Code: event.CodeFaultNotFired, Subject: rules[0].Fault,
			Reason: fmt.Sprintf("the first fault of a phase, %s, never fired", rules[0].Fault),
			Remedy: "Too few calls came its way. Raise --scale or --rate, or place the fault elsewhere.",
		})
	}
}
