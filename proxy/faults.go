package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// Faults holds the rules in force, and decides which of them hit a call.
type Faults struct {
	clock *Clock

	mu      sync.Mutex
	rules   []*armed
	added   int
	fired   bool              // any rule has, ever
	tenants map[string]string // by task
	// asked holds each task's latest request to a service.
	asked map[string]*event.Delivery
}

// An armed rule counts its matches and firings.
type armed struct {
	fault.Placed
	id       int
	previous *armed
	matches  int
	claims   int // firings, and calls on which it is about to fire
	firings  int
	first    time.Duration
	scope    string                 // of the first call that was due, for a rule that keeps to one
	memos    map[string]*fault.Memo // by task, for a sticky fault
}

// RuleStatus is a rule in force.
type RuleStatus struct {
	ID      int
	Rule    fault.Rule
	Firings int
}

// Add puts a rule in force and returns its id, which counts from 1.
func (f *Faults) Add(rule fault.Placed) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.added++
	a := &armed{Placed: rule, id: f.added}
	if rule.Then && len(f.rules) > 0 {
		a.previous = f.rules[len(f.rules)-1]
	}
	f.rules = append(f.rules, a)
	return a.id
}

// Remove ends one rule, and reports whether it was in force.
func (f *Faults) Remove(id int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := len(f.rules)
	f.rules = slices.DeleteFunc(f.rules, func(a *armed) bool { return a.id == id })
	return len(f.rules) < before
}

// Clear ends every rule.
func (f *Faults) Clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rules = nil
}

// Status lists the rules in force.
func (f *Faults) Status() []RuleStatus {
	f.mu.Lock()
	defer f.mu.Unlock()
	status := make([]RuleStatus, len(f.rules))
	for i, a := range f.rules {
		status[i] = RuleStatus{a.id, a.Rule, a.firings}
	}
	return status
}

func (f *Faults) anyFired() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.fired
}

func (f *Faults) observe(e *event.Event) {
	if e.Delivery != nil && e.Delivery.Asks() {
		f.ask(e.Task, e.Delivery)
	}
	if e.Kind != event.KindSettled && (e.Kind != event.KindTask || e.Job.Tenant == "") {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if e.Kind == event.KindSettled {
		delete(f.tenants, e.Task)
		delete(f.asked, e.Task)
		for _, a := range f.rules {
			delete(a.memos, e.Task)
		}
		return
	}
	if f.tenants == nil {
		f.tenants = map[string]string{}
	}
	f.tenants[e.Task] = e.Job.Tenant
}

func (f *Faults) ask(task string, request *event.Delivery) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.asked == nil {
		f.asked = map[string]*event.Delivery{}
	}
	f.asked[task] = request
}

// match counts a call or point against every rule, and returns those that are due.
func (f *Faults) match(task string, place fault.Place) (due []*armed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	place.Asked = f.asked[task]
	for _, a := range f.rules {
		if a.memos[task] != nil && place.Plays(fault.OnModel) {
			due = append(due, a)
			continue
		}
		blind := a.previous != nil && a.previous.firings == 0 || a.Tenant != "" && a.Tenant != f.tenants[task]
		if blind || a.spent(f.clock) || !a.Matches(place) || a.spares(place) {
			continue
		}
		a.matches++
		if a.matches >= a.Nth && (a.matches-a.Nth)%a.Every == 0 {
			due = append(due, a)
			a.scope = a.Scope(place)
		}
	}
	return due
}

// spares reports whether the rule leaves out a place that it matches. Side calls share a fault that has set in for good.
func (a *armed) spares(place fault.Place) bool {
	return a.scope != "" && a.scope != a.Scope(place) ||
		a.PassesOver(place) && (a.firings == 0 || a.Times != fault.Forever)
}

func (a *armed) spent(clock *Clock) bool {
	return a.Times != fault.Forever && a.claims >= int(a.Times) ||
		a.For > 0 && a.firings > 0 && clock.Now() >= a.first+a.For
}

// claim reserves a firing, so that parallel calls cannot overdraw the rule.
func (f *Faults) claim(a *armed, task string) (*fault.Memo, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if a.spent(f.clock) {
		return nil, false
	}
	a.claims++
	if memo := a.memos[task]; memo != nil {
		return memo, true
	}
	return new(fault.Memo), true
}

func (f *Faults) unclaim(a *armed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	a.claims--
}

func (f *Faults) fire(a *armed, task string, memo *fault.Memo) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if a.firings == 0 {
		a.first = f.clock.Now()
	}
	f.fired = true
	a.firings++
	memo.Firings++
	if a.Kind.Span == fault.Sticky {
		if a.memos == nil {
			a.memos = map[string]*fault.Memo{}
		}
		a.memos[task] = memo
	}
}
