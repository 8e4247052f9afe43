package result

import (
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// taskCounts is what the figures hold for one task, so that they can follow
// its history: a failed task may yet succeed, and an effect be undone.
type taskCounts struct {
	tenant    *tally
	early     bool // it arrived before the healing
	pending   bool
	ended     bool
	retrying  bool
	succeeded bool
	exhausted bool
	dangling  []*tally        // the tool of each such effect
	undone    map[uint64]bool // by undo: whether it has succeeded
	asked     map[uint64]bool // what the model has asked for
}

// counted returns nil for a task that the drill did not send.
func (m *DrillMeter) counted(t *history.Task) *taskCounts {
	if t == nil || t.Arrival.Kind != event.KindTask {
		return nil
	}
	return history.Note[taskCounts](m.slot, t)
}

func (m *DrillMeter) arrive(t *history.Task) {
	task := m.counted(t)
	if task == nil || task.tenant != nil {
		return
	}
	*task = taskCounts{
		tenant: m.tenants.of(t.Job.Tenant), early: !m.drill.Healed,
		undone: map[uint64]bool{}, asked: map[uint64]bool{},
	}
	m.sample.Arrived++
	m.count(task, nil, func(t *tally) {
		t.Tasks++
		t.Unfinished++
	})
}

// updateTasks follows each task that the event may have changed.
func (m *DrillMeter) updateTasks(e *event.Event) {
	switch current := &m.history.Current; {
	case e.Kind == event.KindExit:
		for t := range current.Process.Tasks() {
			m.update(t, e)
		}
	case e.Kind == event.KindHeal, e.Kind == event.KindClose, e.Kind == event.KindCheck && e.Task == "":
		for _, t := range m.history.Tasks() {
			m.update(t, e)
		}
	default:
		m.update(current.Task, e)
	}
}

func (m *DrillMeter) update(t *history.Task, e *event.Event) {
	task := m.counted(t)
	if task == nil {
		return
	}
	m.updateOutcome(t, task)
	retrying := task.ended && t.End == nil && !t.Claim.Success && e.Kind != event.KindSettled
	m.retrying += oneIf(retrying) - oneIf(task.retrying)
	task.retrying = retrying
	// The judge settles what is left when the tape closes.
	if task.ended || e.Kind == event.KindSettled || e.Kind == event.KindClose && !m.drill.Voided {
		m.updateDangling(t, task)
	}

	task.early = task.early || e.Kind == event.KindHeal
	pending := task.early && (!task.ended || len(task.dangling) > 0)
	more := oneIf(pending) - oneIf(task.pending)
	m.pending += more
	task.tenant.pending += more
	if more < 0 || task.early && t.LastActive == e {
		task.tenant.busyUntil = m.now
	}
	task.pending = pending
	if task.early && t.LastActive == e && m.drill.Converged {
		m.drill.ConvergeMS = m.now.Milliseconds() - m.drill.HealedMS // it was delivered again, or tidied up
	}
}

func (m *DrillMeter) updateOutcome(t *history.Task, task *taskCounts) {
	if t.Ended == nil {
		return
	}
	if !task.ended {
		task.ended = true
		took := t.Ended.At - t.Arrival.At
		m.sample.SlowestMS = max(m.sample.SlowestMS, took.Milliseconds())
		m.count(task, nil, func(t *tally) {
			t.Unfinished--
			t.time(took)
		})
		m.sampler.at(t.Ended.At).Failed++
	}
	if more := oneIf(t.Accomplished()) - oneIf(task.succeeded); more != 0 {
		task.succeeded = t.Accomplished()
		m.count(task, nil, func(t *tally) { t.Succeeded += more })
		sample := m.sampler.at(t.Ended.At)
		sample.Succeeded += more
		sample.Failed -= more
	}
}

func (m *DrillMeter) updateDangling(t *history.Task, task *taskCounts) {
	for _, tool := range task.dangling {
		m.count(task, tool, func(t *tally) { t.Dangling-- })
	}
	task.dangling = task.dangling[:0]
	if t.Voided != nil || t.Failure() == nil {
		return
	}
	for _, effect := range t.Effects {
		if m.history.MustResolve(effect) && !effect.Resolved() {
			tool := m.tools.of(effect.Call.Request.Name)
			task.dangling = append(task.dangling, tool)
			m.count(task, tool, func(t *tally) { t.Dangling++ })
		}
	}
}
