package invariants

import "github.com/mishap-dev/mishap/tape/event"

// fenced watches a start from the moment that another takes its lease.
//
// It does not check a request that had reached the proxy by then, a write that
// the service rejected, or a start that never reported a lease.
var fenced = Invariant{
	Name:    "fenced",
	Promise: "a worker that lost its lease changes nothing",
	Needs:   "lease events, and a start that loses its lease while it is still running",
	New:     func(r *Run) Checker { return fence{r} },
}

type fence struct{ *Run }

type lease struct {
	acquired *event.Event
	released bool
	lost     int // the event in which another start took it
}

func (f fence) Observe(e *event.Event) {
	switch {
	case f.Reported(e, event.Lease) != nil:
		f.changed(e)
	case f.Reported(e, event.Ledger) != nil, f.Reported(e, event.Checkpoint) != nil:
		f.check(e.Start, e.N, e.Report.Name, "wrote to the "+e.Report.Name)
	case e.Kind == event.KindUpstream && (e.Outcome.Effect == event.Applied || e.Outcome.Effect == event.Undone):
		c := f.Current.Call
		f.check(c.Start, c.N, c.Request.Name, "had "+c.Request.Name+" take effect")
	}
}

func (f fence) changed(e *event.Event) {
	leases := Note[[]lease](f.Run, f.Current.Task)
	for i := range *leases {
		switch held := &(*leases)[i]; {
		case held.acquired.Start == e.Start:
			held.released = held.released || e.Report.State == event.LeaseReleased
		case e.Report.State == event.LeaseAcquired && held.lost == 0 && held.acquired.Report.Token < e.Report.Token:
			held.lost = e.N
			if p := f.Process(held.acquired.Start); p != nil && p.Exit == nil && !held.released {
				f.Exercise()
			}
		}
	}
	if e.Report.State == event.LeaseAcquired {
		*leases = append(*leases, lease{acquired: e})
	}
}

func (f fence) check(start, n int, subject, what string) {
	var held lease
	for _, l := range *Note[[]lease](f.Run, f.Current.Task) {
		if l.acquired.Start == start {
			held = l
		}
	}
	if held.lost == 0 || n < held.lost {
		return
	}
	f.Violate(Violation{
		Subject: subject,
		Code:    event.CodeStaleLease,
		Cause:   "stale-lease",
		Message: "a worker " + what + " after another had taken its lease",
		Fix: "Send the lease's token with every write, " +
			"and have the store and the service refuse an older one. A check in the worker comes too early.",
		Task:   f.Current.Task.Name,
		Events: []int{held.acquired.N, held.lost, n},
	})
}
