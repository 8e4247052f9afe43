package runner

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Scenario is a drill with one delivery: the case's tasks arrive at once, and
// the faults last until the agent has done with them.
type Scenario struct {
	Faults []fault.Placed
	// MayMiss means that the faults were picked blindly, so the first need not fire.
	MayMiss bool
	// Copier, if set, makes the stand-ins of tries, which follow the healing until one succeeds.
	// With no faults there is one try, which shows whether the agent does a copy of its task at all.
	Copier Admitter
	// Stuck, if set, reports whether the agent is known not to start again. More tries would only sit out its failed starts.
	Stuck func() bool
}

func (s Scenario) play(r *Run) {
	if r.of.Header.VirtualClock { // a process is restarted at once, as its waiting would be real
		r.queue.restartDelay = noticeDelay
	}
	r.queue.patience = r.wall
	var void, failed atomic.Bool
	tries := recovery{Run: r, streak: 1, stuck: s.Stuck}
	if s.Copier != nil {
		r.Proxy.Log.Observe(func(e *event.Event) {
			void.CompareAndSwap(false, e.Doubt != nil && e.Doubt.Voids)
			failed.CompareAndSwap(false, e.Reply != nil && e.Reply.Failed)
		})
	}
	end := r.inflict(s.Faults)
	tasks := r.deliverAll()
	if s.Copier != nil && s.lasts() && failed.Load() && !void.Load() {
		tries.strain()
	}
	fired := end()
	if !fired && !s.MayMiss {
		r.doubt(&event.Doubt{
			Code: event.CodeFaultNotFired, Subject: s.Faults[0].Fault,
			Reason: fmt.Sprintf("the first fault, %s, never fired", s.Faults[0].Fault),
			Remedy: "The agent did not reach that call, as it does with no fault. " +
				"Make its runs repeatable, or place the fault elsewhere.",
		})
	}
	r.Proxy.Heal()
	r.reconcile(tasks)
	for _, task := range tasks {
		r.finish(task.ID)
	}
	if s.Copier == nil || !fired || void.Load() || r.Context.Err() != nil {
		return
	}
	r.endWhenVoided()
	if len(s.Faults) > 0 {
		tries.play()
	} else {
		tries.playOnce()
	}
}

// lasts reports whether the scenario is one fault that goes on until the healing.
func (s Scenario) lasts() bool {
	return len(s.Faults) == 1 && s.Faults[0].Times == fault.Forever && s.Faults[0].For == 0
}

// deliverAll delivers the case's tasks, and waits for all that follows from that.
func (r *Run) deliverAll() []Task {
	tasks := slices.Clone(r.of.Tasks)
	admitter, _ := r.target.(Admitter)
	for i := range tasks {
		if r.arrive(&tasks[i], i, admitter) == nil {
			return nil
		}
	}
	r.deliver(event.First, tasks)
	r.pending.Wait()
	return tasks
}

// inflict puts rules in force. Their end reports whether the first of them, if there is one, fired.
func (r *Run) inflict(rules []fault.Placed) (end func() bool) {
	var ends []func() error
	first := 0
	fired := len(rules) == 0
	for i, rule := range rules {
		if undo := r.inject(rule, i); undo != nil {
			ends = append(ends, undo)
			fired = fired || i == 0
		} else if id := r.Proxy.Faults.Add(rule); i == 0 {
			first = id
		}
	}
	return func() bool {
		for _, status := range r.Proxy.Faults.Status() {
			fired = fired || status.ID == first && status.Firings > 0
		}
		r.Proxy.Faults.Clear()
		for _, undo := range ends {
			if err := undo(); err != nil {
				r.trouble(err)
			}
		}
		return fired
	}
}

// inject has the target cause the i-th fault, and returns what ends it: nil if the target cannot.
func (r *Run) inject(rule fault.Placed, i int) (end func() error) {
	injector, ok := r.target.(Injector)
	if !ok {
		return nil
	}
	how, end, err := injector.Inject(rule)
	if err != nil {
		r.trouble(err)
	}
	if end != nil {
		fired := &event.Fault{Name: rule.Fault, Rule: i + 1, Detail: how}
		r.Proxy.Log.Append(event.Event{Kind: event.KindFault, Fault: fired})
	}
	return end
}
