package process

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// A refusal is a recorded address whose refusal offline hides nothing: no service
// answered there, or the agent sent it data, for which the case has a doubt already.
type refusal struct {
	// addresses are the recorded one, and those that its variable gives today.
	addresses []string
	// dialledAs is what it was first taken for offline.
	dialledAs atomic.Pointer[string]
}

func (a *agent) refusalsOf(recorded []event.Event) (all []*refusal) {
	uncarried := touch.Uncarried(recorded)
	for i := range recorded {
		t := recorded[i].Touch
		if t != nil && uncarried[t.Target] && (t.Unanswered || t.Act == event.Send || t.Act == event.Bypass) {
			delete(uncarried, t.Target)
			all = append(all, &refusal{addresses: append([]string{t.Target}, socketsOf(a.own[t.Variable])...)})
		}
	}
	return all
}

// expectsRefusal reports whether a dial is for one of the refusals. A recording shows only the
// number of a host on another machine, so the first name that a baseline dials on its port stands for it.
func (a *agent) expectsRefusal(target string) (expected bool) {
	for _, r := range a.addresses.refusals {
		if slices.ContainsFunc(r.addresses, func(address string) bool { return sameAddress(address, target) }) {
			r.dialledAs.CompareAndSwap(nil, &target)
			expected = true
		}
	}
	return expected || slices.ContainsFunc(a.addresses.refusals, func(r *refusal) bool {
		if !a.files.need.tried.Load() && mayBeNameOf(r.addresses[0], target) {
			r.dialledAs.CompareAndSwap(nil, &target)
		}
		name := r.dialledAs.Load()
		return name != nil && *name == target
	})
}

func sameAddress(a, b string) bool {
	portA, localA := localPort(a)
	portB, localB := localPort(b)
	return a == b || localA && localB && portA == portB
}

func mayBeNameOf(recorded, target string) bool {
	number, err := netip.ParseAddrPort(recorded)
	_, notNumber := netip.ParseAddrPort(target)
	return err == nil && notNumber != nil && !supervisor.IsLocal(number.Addr()) &&
		addressKey(recorded) == addressKey(target)
}

// refuseConnection raises a doubt about a dial that was refused, unless that was to be expected.
func (s *start) refuseConnection(target string) {
	if s.expectsRefusal(target) {
		return
	}
	remedy := fmt.Sprintf("If that is an HTTP service, record the agent again. If it is a test service that may "+
		"really be changed, list it in mishap.yaml: live: [%q]", cmp.Or(s.variableOf(target), target))
	s.doubtOnce(&event.Doubt{
		Code: event.CodeRefusedConnection, Subject: target, Voids: true,
		Reason: "the agent tried to reach " + target + " past mishap, and was refused",
		Remedy: cmp.Or(s.databaseRemedy(target), remedy),
	})
}
