package invariants

import (
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// books hold what all checkers need to know of a run. Each event is entered
// before the checkers observe it.
type books struct {
	header    *tape.Header
	slots     int
	tasks     map[string]*Task
	calls     map[int]*Call
	processes map[int]*process
	matcher   *match.Matcher // made when first needed
	latest    *Task          // the task opened last
	ledgered  bool           // the agent reports a ledger

	// What the current event belongs to; each may be nil.
	task    *Task
	call    *Call
	process *process
	effect  *Effect // that it applied or undid
}

func newBooks(h *tape.Header, slots int) books {
	return books{header: h, slots: slots, tasks: map[string]*Task{}, calls: map[int]*Call{}, processes: map[int]*process{}}
}

// enter books an event. It reports false for one that counts for nothing.
func (b *books) enter(e *event.Event) bool {
	b.locate(e)
	switch e.Kind {
	case event.KindTask:
		b.task = b.open(e.Task, e)
		if e.Job != nil {
			b.task.Job = *e.Job
		}
	case event.KindStart:
		b.launch(e)
	case event.KindRequest:
		if e.Request.Peer == event.Telemetry || e.Request.Class == event.Listen {
			return false
		}
		b.request(e)
	case event.KindFault:
		b.fault(e)
	case event.KindUpstream:
		if b.call == nil {
			return false
		}
		b.upstream(e)
	case event.KindReply:
		if b.call == nil || b.call.Reply != nil {
			return false
		}
		b.reply(e)
	case event.KindReport:
		b.report(e)
	case event.KindExit:
		b.process = b.started(e)
		b.process.exit = e
	}
	return true
}

func (b *books) locate(e *event.Event) {
	b.effect = nil
	if b.call = b.calls[e.Call]; b.call != nil {
		b.task, b.process = b.call.Task, b.call.visit.process
		return
	}
	b.task, b.process = b.tasks[e.Task], b.processes[e.Start]
	if e.Task == "" && len(b.tasks) == 1 && b.tasks[b.latest.Name] == b.latest {
		b.task = b.latest // in a run of one task, everything concerns it
	}
}

// leave drops what no later event can refer to.
func (b *books) leave(e *event.Event) {
	switch {
	case e.Kind == event.KindReply && (!changes(b.call.Request) || b.tasks[b.task.Name] != b.task):
		delete(b.calls, b.call.N)
	case e.Kind == event.KindReply && len(b.task.Effects) > maxIdleEffects && b.idle(b.call):
		delete(b.calls, b.call.N)
		b.task.dropEffect(b.call)
	case e.Kind == event.KindExit && len(b.process.tasks) == 0:
		delete(b.processes, b.process.start)
	}
}

// maxIdleEffects bounds the memory of a long recording, all of which is one task.
const maxIdleEffects = 1000

// idle reports whether nothing can be asked about a write any more: the agent
// saw it succeed, and there is no plan, ledger or undo to hold it against.
func (b *books) idle(c *Call) bool {
	return !c.failed() && c.fault == 0 && c.Outcome != nil && c.Outcome.Intent == "" && !c.Task.Job.Planned && !b.ledgered &&
		!slices.ContainsFunc(b.header.Rules.Tools, func(tool tape.Tool) bool { return tool.Undoes != "" || tool.Class == event.Undo })
}

func (b *books) forget(t *Task) {
	delete(b.tasks, t.Name)
	for _, n := range t.writes {
		if c := b.calls[n]; c != nil && c.Reply != nil {
			delete(b.calls, n)
		}
	}
	for _, v := range t.visits {
		delete(v.tasks, t)
		if v.exit != nil && len(v.tasks) == 0 {
			delete(b.processes, v.start)
		}
	}
}

func (b *books) open(name string, e *event.Event) *Task {
	if b.tasks[name] == nil {
		b.latest = &Task{Name: name, first: e, notes: make([]any, b.slots)}
		b.tasks[name] = b.latest
	}
	return b.tasks[name]
}

// started returns the event's process. Recordings may have no start event.
func (b *books) started(e *event.Event) *process {
	if b.processes[e.Start] == nil {
		b.processes[e.Start] = &process{start: e.Start, cause: event.First, began: e.At, tasks: map[*Task]*visit{}}
	}
	return b.processes[e.Start]
}

func (b *books) launch(e *event.Event) {
	b.process = b.started(e)
	var names []string
	if e.Launch != nil {
		b.process.cause, names = e.Launch.Cause, e.Launch.Tasks
	}
	for _, name := range names {
		b.open(name, e).launched = true
		b.process.visit(b.tasks[name])
	}
	if len(names) == 0 && b.task != nil {
		b.task.launched = b.task.launched || e.Task != ""
		b.process.visit(b.task)
	}
}

func (p *process) visit(t *Task) *visit {
	if p.tasks[t] == nil {
		p.shared = p.shared || len(p.tasks) > 0
		p.voided = p.voided || t.voided
		p.tasks[t] = &visit{process: p}
		t.visits = append(t.visits, p.tasks[t])
	}
	return p.tasks[t]
}

func (b *books) fault(e *event.Event) {
	if b.call != nil {
		b.call.fault = e.N
	}
	if b.task != nil {
		b.task.troubled = true
	}
	if b.process != nil && e.Fault.Leaves == event.ProcessFrozen {
		b.process.frozen = true
	}
}

func (b *books) report(e *event.Event) {
	if b.task == nil && e.Task != "" {
		b.task = b.open(e.Task, e)
	}
	b.ledgered = b.ledgered || e.Report.Name == event.Ledger
	if b.task == nil {
		return
	}
	if b.process != nil && e.Start != 0 {
		b.process.visit(b.task)
	}
	if e.Report.Name == event.Redelivered {
		for _, v := range b.task.visits {
			clear(v.failed) // as after a restart, its next calls are no retries
		}
	}
	if e.Report.Name == event.End && b.task.End == nil {
		b.task.End = e
	}
}

// reported returns the event's report if it has that name and concerns a task.
func (b *books) reported(e *event.Event, name string) *event.Report {
	if e.Kind != event.KindReport || e.Report.Name != name || b.task == nil {
		return nil
	}
	return e.Report
}
