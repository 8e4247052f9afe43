package result

import (
	"time"

	"github.com/mishap-dev/mishap/tape/history"
)

// A Convergence is how long one tenant or tool took to recover after the healing.
type Convergence struct {
	Converged bool  `json:"converged"`
	MS        int64 `json:"ms"`
}

// A comeback follows one tenant or tool from the last healing.
type comeback struct {
	// pending counts a tenant's tasks from before the healing that are open or have left an effect dangling,
	// and busyUntil is when the agent last worked on any from before it.
	pending   int
	busyUntil time.Duration
	// called means that a call has gone to a tool since, and answered that one succeeded, first at answeredAt.
	called, answered bool
	answeredAt       time.Duration
}

func (c *comeback) replied(call *history.Call) {
	c.called = true
	if !c.answered && !call.Failed() {
		c.answered, c.answeredAt = true, call.ReplyAt
	}
}

// addConvergence makes convergence wait for new tasks to succeed, and gives each tenant and tool its own.
func (m *DrillMeter) addConvergence(d *Drill) {
	if !d.Healed || d.Voided {
		return
	}
	since := func(at time.Duration) int64 { return max(0, at.Milliseconds()-d.HealedMS) }
	recovery := map[string]*history.Comeback{}
	for _, c := range m.history.Recovery.Tenants() {
		recovery[c.Tenant] = c
		whole := Convergence{d.Converged, d.ConvergeMS}.after(c, d.HealedMS)
		d.Converged, d.ConvergeMS = whole.Converged, whole.MS
	}
	for i := range d.Tenants {
		name := d.Tenants[i].Name
		var drained Convergence
		if t := m.tenants[name]; t.pending == 0 {
			drained = Convergence{true, since(t.busyUntil)}
		}
		d.Tenants[i].Convergence = new(drained.after(recovery[name], d.HealedMS))
	}
	for i := range d.Tools {
		switch t := m.tools[d.Tools[i].Name]; {
		case t.Dangling > 0 || t.called && !t.answered:
			d.Tools[i].Convergence = &Convergence{}
		case t.answered:
			d.Tools[i].Convergence = &Convergence{true, since(t.answeredAt)}
		}
	}
}

// after puts convergence off until a tenant's new tasks succeed, if any of them failed.
func (c Convergence) after(tenant *history.Comeback, healedMS int64) Convergence {
	switch {
	case !c.Converged || tenant == nil || tenant.LastBad == nil || tenant.BadBefore && tenant.Failure() == nil:
		return c
	case tenant.Streak() == 0:
		return Convergence{}
	}
	return Convergence{true, max(c.MS, tenant.FirstGood.At.Milliseconds()-healedMS)}
}
