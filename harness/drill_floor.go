package harness

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

var interrupted = event.Doubt{
	Code:   event.CodeInterrupted,
	Reason: "the drill was interrupted",
	Remedy: "Let it finish, or shorten it with --scale.",
	Voids:  true,
}

// A stopper ends a drill early. It is polled, because no channel may cross into a bubble.
type stopper struct{ asked, pointless atomic.Bool }

func (s *stopper) observe(e *event.Event) {
	if e.Kind == event.KindDoubt && e.Doubt.Voids && e.Task == "" {
		s.pointless.Store(true)
	}
}

// A floor is a session under load.
type floor struct {
	*session
	*Floor
	worlds *worlds
	queue  queue
	// end kills every start. What is unsettled then is settled after the last exit.
	end   context.CancelFunc
	crews sync.WaitGroup
}

func runFloor(s *session, stop *stopper, script func(*floor)) {
	f := &floor{session: s, Floor: &s.stage.Floor, worlds: newWorlds(), queue: newQueue()}
	outer := s.Context
	s.Context, f.end = context.WithCancel(outer)
	s.Proxy.Upstream, s.Proxy.Attribute = f.worlds, f.worlds.attribute
	s.Proxy.Log.Observe(f.worlds.observe)
	f.crews.Go(func() {
		for !stop.asked.Load() && !stop.pointless.Load() && f.sleep(100*time.Millisecond) {
		}
		f.end()
	})
	if f.Workers > 0 {
		s.wall = 365 * 24 * time.Hour // the time to converge bounds a worker's tasks
	}
	for range f.Workers {
		f.crews.Go(f.keepWorker)
	}
	if s.stage.Reconciles {
		f.crews.Go(f.keepReconciling)
	}
	script(f)
	f.end()
	f.crews.Wait()
	f.queue.tasks.Wait()
	if stop.asked.Load() || outer.Err() != nil {
		s.doubt(&interrupted)
	}
}

func (f *floor) sleep(d time.Duration) bool {
	return f.Proxy.Clock.Sleep(f.Context, d) && f.Context.Err() == nil
}

func (f *floor) sleepUntil(at time.Duration) bool { return f.sleep(at - f.Proxy.Clock.Now()) }

// keepWorker restarts a long-running worker whenever it dies.
func (f *floor) keepWorker() {
	for cause := event.First; ; cause = event.Restart {
		f.launch(cause, nil)
		if !f.sleep(restartDelay) {
			return
		}
	}
}

// rehearse plays each kind of task alone, with no fault. It does so twice, to
// find an agent that takes its second task for a repeat of the first.
func (f *floor) rehearse() {
	for n := range 2 * f.Load.Kinds {
		t := f.arrive(n, "")
		if t == nil {
			return
		}
		f.await(f.Proxy.Clock.Now() + max(f.Header.Wall, DefaultWall))
		if checker, ok := t.world.(staleChecker); ok && f.Context.Err() == nil {
			f.doubtFailedTools(checker)
			if doubt := checker.Stale(&t.exit); doubt != nil && n >= f.Load.Kinds {
				f.doubt(&leakingState)
			} else if doubt != nil {
				f.doubt(doubt)
			}
		}
	}
}

func (f *floor) play(d fitted) {
	began := f.Proxy.Clock.Now()
	var arrivals sync.WaitGroup
	arrivals.Go(func() {
		n := 0
		for at, tenant := range d.Schedule() {
			// Things that fall on one virtual instant happen in any order. This keeps
			// an arrival off the start of a phase, and off an earlier task's deadline.
			offset := time.Microsecond + time.Duration(n%9973)
			if !f.sleepUntil(began+at+offset) || f.arrive(n, tenant) == nil {
				return
			}
			n++
		}
	})
	healed, until := false, began
	for i, phase := range d.Phases {
		if f.Context.Err() != nil {
			break
		}
		f.Proxy.Log.Append(event.Event{Kind: event.KindPhase, Text: phase.Name})
		if phase.Name == scenarios.Heal && !healed {
			healed = true
			f.Proxy.Heal()
		}
		until += phase.For
		f.endure(d.faults[i], phase.Flap, until)
	}
	if !healed {
		f.Proxy.Heal()
	}
	arrivals.Wait()
	f.await(f.Proxy.Clock.Now() + d.Converge + overtime)
}

// await returns once every task has settled, or at the deadline.
func (f *floor) await(deadline time.Duration) {
	for f.worlds.open() > 0 && f.Proxy.Clock.Now() < deadline && f.sleep(20*time.Millisecond) {
	}
}

// endure keeps faults on, or on and off, until a phase ends.
func (f *floor) endure(rules []fault.Placed, flap, until time.Duration) {
	if flap == 0 {
		flap = until
	}
	fired := len(rules) == 0
	for on := true; ; on = !on {
		end := func() bool { return false }
		if on {
			end = f.inflict(rules)
		}
		alive := f.sleepUntil(min(f.Proxy.Clock.Now()+flap, until))
		if fired = end() || fired; !alive {
			return
		}
		if f.Proxy.Clock.Now() >= until {
			break
		}
	}
	if !fired {
		f.doubt(&event.Doubt{
			Code: event.CodeFaultNotFired, Subject: rules[0].Fault,
			Reason: fmt.Sprintf("the first fault of a phase, %s, never fired", rules[0].Fault),
			Remedy: "Too few calls came its way. Raise --scale or --rate, or place the fault elsewhere.",
		})
	}
}

// inflict puts rules in force. Their end reports whether the first of them fired.
func (f *floor) inflict(rules []fault.Placed) (end func() bool) {
	var ends []func() error
	first, fired := 0, false
	for i, rule := range rules {
		var how string
		var undo func() error
		if f.Inject != nil {
			var err error
			if how, undo, err = f.Inject(rule); err != nil {
				f.trouble(err)
			}
		}
		if undo != nil {
			ends, fired = append(ends, undo), fired || i == 0
			f.Proxy.Log.Append(event.Event{Kind: event.KindFault, Fault: &event.Fault{Name: rule.Fault, Rule: i + 1, Detail: how}})
		} else if id := f.Proxy.Faults.Add(rule); i == 0 {
			first = id
		}
	}
	return func() bool {
		for _, status := range f.Proxy.Faults.Status() {
			fired = fired || status.ID == first && status.Firings > 0
		}
		f.Proxy.Faults.Clear()
		for _, undo := range ends {
			if err := undo(); err != nil {
				f.trouble(err)
			}
		}
		return fired
	}
}
