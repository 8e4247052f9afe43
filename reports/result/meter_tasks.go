package result

import (
	"maps"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

type meteredTask struct {
	job              event.Job
	tenant           *tally
	launched         bool
	arrived          time.Duration
	ended, succeeded bool
	early, owed      bool // it arrived before the healing; it counts in DrillMeter.owed
	exhausted        bool
	dangling         int
	standing         []standingEffect
	writes           []int           // calls that may yet commit late
	attempts         map[uint64]bool // by call: whether its last attempt failed
	undone           map[uint64]bool // by undo: whether it has succeeded
	asked            map[uint64]bool // what the model has asked for
}

func (m *DrillMeter) arrive(e *event.Event) {
	if m.tasks[e.Task] != nil {
		return
	}
	var job event.Job
	if e.Job != nil {
		job = *e.Job
	}
	task := &meteredTask{
		job: job, tenant: m.tenants.of(job.Tenant), arrived: m.now, early: !m.drill.Healed,
		attempts: map[uint64]bool{}, undone: map[uint64]bool{}, asked: map[uint64]bool{},
	}
	m.tasks[e.Task] = task
	m.backlog++
	m.sample.Arrived++
	m.count(task, nil, func(t *tally) { t.Tasks++; t.Unfinished++ })
	m.reckon(task)
}

// heal starts the clock. Of several healings, the last one counts.
func (m *DrillMeter) heal() {
	m.drill.Healed, m.drill.HealedMS = true, m.now.Milliseconds()
	m.drill.Converged, m.drill.ConvergeMS = false, 0
	for _, task := range m.tasks {
		task.early = true
		m.reckon(task)
	}
}

func (m *DrillMeter) launch(e *event.Event) {
	names := []string{e.Task}
	if e.Launch != nil && len(e.Launch.Tasks) > 0 {
		names = e.Launch.Tasks
	}
	m.launched[e.Start] = names
	for _, name := range names {
		if task := m.tasks[name]; task != nil {
			task.launched = true
		}
	}
}

func (m *DrillMeter) exit(e *event.Event) {
	if !m.reportsEnds && e.Exit.Stop == "" {
		for _, name := range m.launched[e.Start] {
			m.end(m.tasks[name], e.Exit.Code == 0)
		}
	}
	delete(m.launched, e.Start)
}

func (m *DrillMeter) end(task *meteredTask, succeeded bool) {
	if task == nil || task.ended {
		return
	}
	task.ended, task.succeeded = true, succeeded
	m.backlog--
	took := m.now - task.arrived
	m.sample.SlowestMS = max(m.sample.SlowestMS, took.Milliseconds())
	m.count(task, nil, func(t *tally) { t.Unfinished--; t.time(took) })
	if succeeded {
		m.sample.Succeeded++
		m.count(task, nil, func(t *tally) { t.Succeeded++ })
	} else {
		m.sample.Failed++
	}
	m.reckon(task)
}

func (m *DrillMeter) report(report *event.Report, task *meteredTask) {
	switch {
	case report.Name == event.End:
		m.reportsEnds = true
		m.end(task, report.State == event.EndSucceeded)
	case report.Name == event.Breaker && report.State == event.BreakerOpen:
		m.sample.Openings++
		m.count(task, m.lastFault[report.Resource], func(t *tally) { t.BreakerOpenings++ })
	case task == nil:
	case report.Name == event.Ledger:
		m.ledgered = true
		if report.State == event.LedgerHandedOff || report.State == event.LedgerUncompensatable {
			m.release(task, func(effect standingEffect) bool {
				return effect.key == report.Key || (effect.key == "" || report.Key == "") && effect.tool.Name == report.Tool
			})
		}
	case (report.State == "budget-exhausted" || report.Activation() == "budget.exhausted") && !task.exhausted:
		task.exhausted = true
		m.count(task, nil, func(t *tally) { t.BudgetExhausted++ })
	}
}

// settle drops a task that nothing more will happen to. What it still owes stays owed.
func (m *DrillMeter) settle(name string) {
	task := m.tasks[name]
	if task == nil {
		return
	}
	if !m.reportsEnds && !task.launched && len(task.attempts) > 0 {
		// A service that neither exits nor reports has answered the task's request.
		m.end(task, !slices.Contains(slices.Collect(maps.Values(task.attempts)), true))
	}
	for _, n := range task.writes {
		delete(m.calls, n)
	}
	delete(m.tasks, name)
}
