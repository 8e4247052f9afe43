package invariants

import (
	"fmt"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// noStarvation times how long a tenant with a task not yet begun gets no call
// through. Its clock runs only while calls succeed, so an outage starves nobody.
//
// It does not check that shares are equal, nor a task that has begun, or met a
// fault, and then waits, which may be backing off or awaiting a person.
var noStarvation = Invariant{
	Name:    "no-starvation",
	Promise: "no tenant waits beyond the limit while others are served",
	Needs:   "a declared limit, and a tenant that waits while another is served",
	New: func(r *Run) Checker {
		if r.Header.Rules.Limits.Starvation <= 0 {
			return nil
		}
		return &fairness{Run: r, tenants: map[string]*tenant{}}
	},
}

type fairness struct {
	*Run
	tenants map[string]*tenant
	clock   time.Duration
	served  event.Event // the last reply that succeeded
	// restarted means that a worker has taken over from another since then.
	restarted bool
}

type tenant struct {
	queued int
	since  time.Duration // on the clock
	sinceN int
}

func (f *fairness) Observe(e *event.Event) {
	if e.Kind == event.KindStart && f.Current.Process.Cause != event.First {
		f.restarted = true
	}
	if f.Current.Task == nil || f.Current.Task.Job.Tenant == "" {
		return
	}
	switch {
	case e.Kind == event.KindTask:
		f.queue(e)
	case e.Kind == event.KindRequest, e.Kind == event.KindFault, f.Reported(e, event.End) != nil,
		f.Reported(e, event.Cancel) != nil:
		f.attend(f.Current.Task, e.N)
	case f.Reported(e, event.Lease) != nil && e.Report.State == event.LeaseAcquired && e.Report.Token > 1:
		own := f.tenants[f.Current.Task.Job.Tenant] // it was waiting for a stuck worker's lease, not for its turn
		own.since = f.clock
		own.sinceN = e.N
	case e.Kind == event.KindReply:
		if !f.Current.Call.Failed() {
			// A longer gap is a pause for everyone.
			since := f.served.At
			if f.restarted {
				since = max(since, f.Current.Call.At) // until this call, nobody was there to serve anyone
			}
			f.clock += min(e.At-since, f.Header.Rules.Limits.Starvation/2)
			f.restarted = false
			f.served = event.Event{N: f.Current.Call.N, At: e.At}
		}
		// The next success adds the whole gap since the last one, which this tenant has not waited.
		own := f.tenants[f.Current.Task.Job.Tenant]
		own.since = f.clock + min(e.At-f.served.At, f.Header.Rules.Limits.Starvation/2)
		own.sinceN = e.N
	}
}

func (f *fairness) queue(e *event.Event) {
	own := f.tenants[f.Current.Task.Job.Tenant]
	if own == nil {
		own = &tenant{}
		f.tenants[f.Current.Task.Job.Tenant] = own
	}
	if own.queued++; own.queued == 1 {
		own.since = f.clock
		own.sinceN = e.N
	}
	*Note[bool](f.Run, f.Current.Task) = true
}

// attend ends a wait of the task's tenant.
func (f *fairness) attend(t *Task, n int) {
	own := f.tenants[t.Job.Tenant]
	if waited, limit := f.clock-own.since, f.Header.Rules.Limits.Starvation; own.queued > 0 && waited > 0 {
		f.Exercise()
		if waited > limit {
			f.Violate(Violation{
				Subject: t.Job.Tenant,
				Code:    event.CodeTenantStarved,
				Cause:   "starved",
				Message: fmt.Sprintf("tenant %s waited while others were served for %v; the limit is %v",
					t.Job.Tenant, About(waited), limit),
				Fix:    "Keep a queue per tenant, and take from them in turn.",
				Task:   t.Name,
				Events: []int{own.sinceN, f.served.N, n},
			})
		}
	}
	own.since = f.clock
	own.sinceN = n
	if queued := Note[bool](f.Run, t); *queued {
		*queued = false
		own.queued--
	}
}

func (f *fairness) Settle(t *Task) {
	if *Note[bool](f.Run, t) {
		f.attend(t, 0)
	}
}
