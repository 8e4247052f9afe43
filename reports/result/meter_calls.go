package result

import (
	"hash/fnv"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

type meteredCall struct {
	task             *meteredTask // nil if unknown
	tool             *tally
	sent             time.Duration
	identity         uint64
	class            event.Class
	key, resource    string
	reached, replied bool
}

// A standingEffect has been applied, and neither undone nor handed over.
type standingEffect struct {
	intent, key string
	tool        *tally
	dangling    bool
}

func fingerprint(parts ...string) uint64 {
	hash := fnv.New64a()
	for _, part := range parts {
		_, _ = hash.Write([]byte(part + "\x00"))
	}
	return hash.Sum64()
}

func (m *DrillMeter) request(e *event.Event) {
	request, task := e.Request, m.tasks[e.Task]
	if request.Peer == event.Telemetry || request.Class == event.Listen {
		return
	}
	call := &meteredCall{task: task, tool: m.tools.of(request.Name), sent: m.now, class: request.Class, key: request.Key, resource: request.Resource}
	m.calls[e.N] = call
	m.sample.Calls++
	m.count(task, call.tool, func(t *tally) { t.Calls++ })
	if request.Peer == event.Tool {
		m.count(task, call.tool, func(t *tally) { t.ToolCalls++ })
	}
	if task == nil {
		return
	}
	// Undos of different effects can share a step.
	if call.identity = fingerprint(request.Step); request.Step == "" || call.class == event.Undo {
		call.identity = fingerprint(request.URL, string(request.Body))
	}
	if task.attempts[call.identity] {
		m.sample.Retries++
		m.count(task, call.tool, func(t *tally) { t.Retries++ })
	}
	if _, tried := task.undone[call.identity]; call.class == event.Undo && !tried {
		task.undone[call.identity] = false
		m.count(task, call.tool, func(t *tally) { t.Compensations++ })
	}
}

func (m *DrillMeter) upstream(e *event.Event) {
	call := m.calls[e.Call]
	if call == nil {
		return
	}
	if call.reached = true; call.replied {
		delete(m.calls, e.Call)
	}
	switch task, outcome := call.task, e.Outcome; {
	case outcome.Effect == event.Conflict:
		m.count(task, call.tool, func(t *tally) { t.KeyConflicts++ })
	case task == nil:
	case outcome.Effect == event.Undone:
		m.compensated(call)
		released := false
		m.release(task, func(effect standingEffect) bool {
			first := !released && effect.intent == outcome.Intent
			released = released || first
			return first
		})
	case outcome.Effect == event.Applied && call.class != event.Undo:
		task.standing = append(task.standing, standingEffect{intent: outcome.Intent, key: call.key, tool: call.tool})
		m.reckon(task)
	}
}

func (m *DrillMeter) reply(e *event.Event) {
	call := m.calls[e.Call]
	if call == nil {
		return
	}
	task, failed := call.task, e.Reply.Failed || e.Reply.End != event.Whole
	if call.replied = true; task != nil && !call.reached && (call.class == event.Write || call.class == event.Idempotent) {
		task.writes = append(task.writes, e.Call)
	} else {
		delete(m.calls, e.Call)
	}
	call.tool.time(m.now - call.sent)
	if failed {
		m.sample.FailedCalls++
		m.lastFault[call.resource] = call.tool
		m.count(task, call.tool, func(t *tally) { t.FailedCalls++ })
	}
	if task == nil {
		return
	}
	task.attempts[call.identity] = failed
	switch {
	case failed:
	case call.class == event.Undo:
		m.compensated(call)
	case e.Reply.Answer != nil:
		m.step(call, e.Reply.Answer)
	}
}

func (m *DrillMeter) compensated(call *meteredCall) {
	if done, tried := call.task.undone[call.identity]; tried && !done {
		call.task.undone[call.identity] = true
		m.count(call.task, call.tool, func(t *tally) { t.Compensated++ })
	}
}

func (m *DrillMeter) step(call *meteredCall, answer *event.Answer) {
	m.count(call.task, call.tool, func(t *tally) { t.Steps++ })
	var asked []string
	for _, toolCall := range answer.Calls {
		asked = append(asked, toolCall.Name, toolCall.Arguments)
	}
	what := fingerprint(asked...)
	if len(asked) > 0 && call.task.asked[what] {
		m.count(call.task, call.tool, func(t *tally) { t.NoProgress++ })
	}
	call.task.asked[what] = true
}

// release drops the standing effects that are now accounted for.
func (m *DrillMeter) release(task *meteredTask, accounted func(standingEffect) bool) {
	task.standing = slices.DeleteFunc(task.standing, func(effect standingEffect) bool {
		if !accounted(effect) {
			return false
		}
		if effect.dangling {
			task.dangling--
			m.count(task, effect.tool, func(t *tally) { t.Dangling-- })
		}
		return true
	})
	m.reckon(task)
}

// reckon brings a task's dangling effects, and what it owes to convergence, up to date.
func (m *DrillMeter) reckon(task *meteredTask) {
	fellShort := task.ended && !task.succeeded && !task.complete()
	for i := range task.standing {
		effect := &task.standing[i]
		undoable := m.ledgered || slices.ContainsFunc(task.job.Effects, func(e event.Expected) bool { return e.Undoable && e.Intent == effect.intent })
		if fellShort && undoable && !effect.dangling {
			effect.dangling = true
			task.dangling++
			m.count(task, effect.tool, func(t *tally) { t.Dangling++ })
		}
	}
	switch owed := task.early && (!task.ended || task.dangling > 0); {
	case owed && !task.owed:
		task.owed = true
		m.owed++
	case !owed && task.owed:
		task.owed = false
		m.owed--
	}
}

// complete reports whether every effect of a good run is in place.
func (t *meteredTask) complete() bool {
	return t.job.Planned && !slices.ContainsFunc(t.job.Effects, func(want event.Expected) bool {
		return !slices.ContainsFunc(t.standing, func(effect standingEffect) bool { return effect.intent == want.Intent })
	})
}
