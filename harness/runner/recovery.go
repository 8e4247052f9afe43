package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

const (
	// The pause between tries doubles, up to the longest.
	firstPause, longestPause = time.Second, time.Minute
	// fewestTries fail before an agent is given up, even if its time has passed already.
	fewestTries = 3
	// skipTime is the real time that a clock which can skip needs to get past a demanded wait.
	skipTime = time.Second
	// A lasting fault gets more tasks until one of these is reached. The time is real.
	strainTasks, strainFailures, strainTime = 12, 24, 15 * time.Second
)

// A recovery sends an agent new tasks, one at a time, to see whether they succeed again after its faults.
// It only gathers the evidence. The history says how each try went, and the invariant converges judges that.
type recovery struct {
	*Run
	// streak is how many tasks in a row must succeed after one has failed, with gap between them.
	streak int
	gap    time.Duration
	stuck  func() bool // see [Scenario]
	// sent counts the tasks that have been numbered.
	sent int
	// patience ends when the tries have used up their real time.
	patience context.Context
}

// strain sends more tasks into a lasting fault, since the few failures of one would not open a breaker.
// It stops at the first task that does not meet the fault.
func (r *recovery) strain() {
	r.patience = r.Context
	hurry, stop := r.bound(strainTime)
	defer stop()
	for before, fired := 0, r.firings(); before < fired && fired < strainFailures; before, fired = fired, r.firings() {
		if r.sent == strainTasks || hurry.Err() != nil {
			return
		}
		if _, ended := r.round(r.wanting(), 0); !ended {
			return
		}
	}
}

func (r *Run) firings() (n int) {
	for _, status := range r.Proxy.Faults.Status() {
		n += status.Firings
	}
	return n
}

// play makes tries until the agent has recovered, or its time is up.
func (r *recovery) play() {
	var calm, deadline time.Duration
	r.Proxy.Log.Read(func() { calm, deadline = r.history.Recovery.Calm(), r.history.Recovery.Deadline() })
	var cancel context.CancelFunc
	// With no declared time, each run of a service that never recovers could cost ten real minutes.
	if r.patience, cancel = r.bound(r.wall); r.history.Header.Rules.Limits.Converge > 0 {
		r.patience = r.Context
	}
	defer cancel()

	// A wait that cannot be skipped is not sat out. A try that comes early can only count for the agent.
	brief, stop := r.bound(skipTime)
	if len(r.wanting()) > 0 && calm > r.Proxy.Clock.Now() {
		r.Proxy.Clock.Rest(brief, calm-r.Proxy.Clock.Now(), nil)
	}
	stop()

	pause, failures := firstPause, 0
	for tenants := r.wanting(); len(tenants) > 0; {
		overdue := r.Proxy.Clock.Now() >= deadline
		failed, ended := r.round(tenants, deadline)
		rest := r.gap
		if now := r.Proxy.Clock.Now(); failed {
			failures++
			rest, pause = min(pause, max(deadline-now, firstPause)), min(2*pause, longestPause)
		}
		if tenants = r.wanting(); len(tenants) == 0 || failed && overdue && failures >= fewestTries || r.isStuck() {
			return
		}
		if !ended || !r.Proxy.Clock.Rest(r.patience, rest, nil) {
			r.giveUp(calm, deadline)
			return
		}
	}
}

func (r *recovery) isStuck() (stuck bool) {
	r.Proxy.Log.Read(func() { stuck = r.stuck != nil && r.stuck() })
	return stuck
}

// playOnce makes one try for each tenant, whatever comes of it.
func (r *recovery) playOnce() {
	r.patience = r.Context
	r.round(r.wanting(), 0)
}

// bound limits real time, which a run in virtual time does not use.
func (r *recovery) bound(limit time.Duration) (context.Context, context.CancelFunc) {
	if r.of.Header.VirtualClock {
		return context.WithCancel(r.Context)
	}
	return context.WithTimeout(r.Context, limit)
}

// wanting lists the tenants that have yet to show that their tasks succeed.
func (r *recovery) wanting() (tenants []*history.Comeback) {
	r.Proxy.Log.Read(func() {
		for _, c := range r.history.Recovery.Tenants() {
			needed := r.streak
			if c.LastBad == nil || c.BadBefore {
				needed = 1
			}
			if c.Streak() < needed && (c.GoodBefore || !c.BadBefore) {
				tenants = append(tenants, c)
			}
		}
	})
	return tenants
}

// round makes a try for each tenant. It stops at one that does not end.
func (r *recovery) round(tenants []*history.Comeback, deadline time.Duration) (failed, ended bool) {
	for _, c := range tenants {
		try := r.feed(r.sent, event.Job{Tenant: c.Tenant, Recovery: true})
		if try == nil {
			return true, false
		}
		r.sent++
		r.Proxy.Clock.Rest(r.patience, max(deadline-r.Proxy.Clock.Now()+overtime, r.wall), try.settled)
		select {
		case <-try.settled:
			r.Proxy.Log.Read(func() { failed = failed || c.Streak() == 0 })
		default:
			return true, false
		}
	}
	return failed, true
}

// giveUp says so if the tries end before their time. A service that is keeping a demanded wait is not doubted.
func (r *recovery) giveUp(calm, deadline time.Duration) {
	if now := r.Proxy.Clock.Now(); r.Context.Err() == nil && now > calm && now < deadline {
		r.doubt(&event.Doubt{
			Code: event.CodeRecoveryUnknown,
			Reason: fmt.Sprintf("new tasks still failed %v after the faults had healed, "+
				"and this agent's waiting could not be skipped", r.wall),
			Remedy: "Set limits.converge in mishap.yaml to the time that it may take to recover. " +
				"mishap then waits that long, and judges it.",
		})
	}
}

// Tries tells the events of tries from the rest. The zero value has seen none.
type Tries struct{ names map[string]bool }

// Observe takes a run's next event, and reports whether it is a try's.
func (t *Tries) Observe(e *event.Event) bool {
	if e.Job != nil && e.Job.Recovery {
		if t.names == nil {
			t.names = map[string]bool{}
		}
		t.names[e.Task] = true
	}
	return t.names[e.Task]
}
