// Package history folds a run's events into tasks, processes, calls, effects
// and claims. Invariants, drill figures and stand-ins all read it, so they
// cannot disagree on what happened.
//
// A history forgets each task once it has settled, so its memory follows the
// work that is open, not the length of the run.
package history

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// A History is what one run's events have shown so far. Only [History.Add]
// changes it, and what it hands out. It is not safe for concurrent use.
type History struct {
	Header *tape.Header
	// Current is what the event that was added last concerns.
	Current Scope
	// HasLedger means that the agent reports a ledger.
	HasLedger bool
	// BadPattern says why the rules' success pattern cannot be used, once an exit has needed it.
	BadPattern error
	Recovery   Recovery
	Faults     Faults

	tasks     map[string]*Task
	calls     map[int]*Call
	resumed   map[int]*Call // by the open request that resumes each
	processes map[int]*Process
	newest    *Task
	last      *event.Event // nil if it counted for nothing
	slots     int
	watchers  []func(*event.Event)

	// died is the number of the last exit of a service that was not dismissed, and dismissed says that one was.
	died      int
	dismissed bool

	reportsEnds bool           // the agent has reported the end of a task
	matcher     *match.Matcher // made when first needed
	pattern     *regexp.Regexp // likewise
}

// A Scope holds what one event concerns. Each part may be nil.
type Scope struct {
	Task    *Task
	Process *Process
	Call    *Call
	Effect  *Effect // that the event applied or undid
}

// New starts the history of a run.
func New(header *tape.Header) *History {
	return &History{
		Header: header, Recovery: Recovery{header: header},
		tasks: map[string]*Task{}, calls: map[int]*Call{}, processes: map[int]*Process{},
	}
}

// Task returns the named task, or nil once it has settled.
func (h *History) Task(name string) *Task { return h.tasks[name] }

// Tasks lists the tasks that have not settled, in order of arrival.
func (h *History) Tasks() []*Task {
	return slices.SortedFunc(maps.Values(h.tasks), func(a, b *Task) int {
		return cmp.Or(cmp.Compare(a.Arrival.N, b.Arrival.N), cmp.Compare(a.Name, b.Name))
	})
}

// Call returns the call whose request is event n. A call is known up to and
// including its reply, and one that changes something until its task settles.
func (h *History) Call(n int) *Call { return h.calls[n] }

// Process returns a start of the agent, or nil once it has exited and its tasks have settled.
func (h *History) Process(start int) *Process { return h.processes[start] }

// Reported returns the current event's report if it has that name and concerns a task.
func (h *History) Reported(e *event.Event, name string) *event.Report {
	if e.Kind != event.KindReport || e.Report.Name != name || h.Current.Task == nil {
		return nil
	}
	return e.Report
}

// Add takes the run's next event, which must not change afterwards. It reports
// false for one that counts for nothing: telemetry, a background stream, part
// of an unknown call, or one that lacks its payload.
func (h *History) Add(e *event.Event) bool {
	h.trim()
	h.locate(e)
	h.last = e
	if _, whole := e.Payload(); !whole || !h.fold(e) {
		h.last = nil
		return false
	}
	if t := h.Current.Task; t != nil {
		t.caller.follow(e)
	}
	h.Recovery.add(e, h.Current.Task)
	for _, watch := range h.watchers {
		watch(e)
	}
	return true
}

// Watch has a function called with each event that counts, once the history holds it.
func (h *History) Watch(watch func(*event.Event)) { h.watchers = append(h.watchers, watch) }

func (h *History) locate(e *event.Event) {
	if c := h.calls[e.Call]; c != nil {
		h.Current = Scope{Task: c.Task, Process: c.Process, Call: c}
		return
	}
	h.Current = Scope{Task: h.tasks[e.Task], Process: h.processes[e.Start]}
	if e.Task == "" && len(h.tasks) == 1 && h.tasks[h.newest.Name] == h.newest {
		h.Current.Task = h.newest // in a run of one task, everything concerns it
	}
}

func (h *History) fold(e *event.Event) bool {
	switch e.Kind {
	case event.KindTask:
		h.arrive(e)
	case event.KindStart:
		h.launch(e)
	case event.KindRequest:
		if e.Request.Resumes != 0 {
			h.resume(e)
		}
		if !e.Request.Peer.InPlan() || e.Request.Class == event.Listen {
			return false
		}
		h.request(e)
	case event.KindFault:
		h.fault(e)
	case event.KindUpstream:
		if h.Current.Call == nil {
			return false
		}
		h.upstream(e)
	case event.KindReply:
		if h.Current.Call == nil || h.Current.Call.Reply != nil {
			h.resumedReply(e)
			return false
		}
		h.reply(e)
		h.calledBack(h.Current.Call)
	case event.KindReport:
		h.report(e)
	case event.KindExit:
		h.exit(e)
	case event.KindCheck:
		h.check(e)
	default:
		if h.Current.Task != nil {
			h.foldForTask(h.Current.Task, e)
		}
	}
	return true
}

func (h *History) foldForTask(t *Task, e *event.Event) {
	switch {
	case e.Kind == event.KindDelivery:
		t.deliver(e)
	case e.Kind == event.KindClaim && !e.Claim.Beside:
		t.Awaited = e.Claim.More && t.Asked != nil
		h.claimed(t, e)
	case e.Kind == event.KindSettled && t.Ended == nil && !t.launched:
		h.unanswered(t, e)
	case e.Kind == event.KindDoubt && e.Doubt.Voids && e.Task != "" && t.Voided == nil:
		t.void(e)
	}
}

func (h *History) fault(e *event.Event) {
	h.Faults.add(e, h.Current.Call)
	if c := h.Current.Call; c != nil {
		c.Fault = e.N
	}
	if t := h.Current.Task; t != nil {
		t.Troubled = true
	}
	if p := h.Current.Process; p != nil && e.Fault.Leaves == event.ProcessFrozen {
		p.Frozen = true
	}
}

func (h *History) report(e *event.Event) {
	if h.Current.Task == nil && e.Task != "" {
		h.Current.Task = h.open(e.Task, e)
	}
	h.HasLedger = h.HasLedger || e.Report.Name == event.Ledger
	t := h.Current.Task
	if t == nil {
		return
	}
	if p := h.Current.Process; p != nil && e.Start != 0 {
		p.workOn(t)
	}
	switch e.Report.Name {
	case event.Lease:
		t.Leased = true
	case event.Redelivered:
		t.redeliver()
	case event.End:
		h.endReport(t, e)
	case event.Ledger:
		t.Ledger = append(t.Ledger, e.Report)
	}
}

// trim drops what no event after the last one can refer to. It waits for the
// next event, so that every reader has seen the last.
func (h *History) trim() {
	if h.last == nil {
		return
	}
	t, c := h.Current.Task, h.Current.Call
	switch kind := h.last.Kind; {
	case kind == event.KindReply && (!changes(c.Request) || h.tasks[t.Name] != t):
		delete(h.calls, c.N)
	case kind == event.KindReply && len(t.Effects) > MaxIdleEffects && h.idle(c):
		delete(h.calls, c.N)
		t.dropEffect(c)
	case kind == event.KindExit:
		h.forgetIfDone(h.Current.Process)
	case kind == event.KindSettled && t != nil:
		h.forget(t)
	}
}

func (h *History) forget(t *Task) {
	delete(h.tasks, t.Name)
	for _, n := range t.writes {
		if c := h.calls[n]; c != nil && c.Reply != nil {
			delete(h.calls, n)
		}
	}
	for _, w := range t.work {
		w.process.drop(w)
		h.forgetIfDone(w.process)
	}
}
