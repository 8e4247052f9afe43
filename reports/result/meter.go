package result

import (
	"cmp"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// A DrillMeter counts what a drill's history shows. It decides nothing about a
// task itself, so its figures agree with the findings.
type DrillMeter struct {
	history *history.History
	slot    history.Slot

	drill          Drill
	total          tally
	tenants, tools tallies
	sampler        sampler
	sample         *Sample
	now            time.Duration

	lastFailed map[string]failure // by resource
	// pending counts the tasks from before the healing that are open or have left an effect dangling.
	pending int
	// retrying counts those that have failed, and that the queue still has.
	retrying int
	faulted  bool
	// usual is the peak backlog before the first fault, if a task had ended by then.
	usual int
}

// A failure is whose call failed, and to what.
type failure struct {
	task *taskCounts
	tool *tally
}

// NewDrillMeter starts measuring the drill whose history is h, such as its judge's.
func NewDrillMeter(name, title string, h *history.History) *DrillMeter {
	m := &DrillMeter{
		history: h, slot: h.NewSlot(),
		drill:   Drill{Name: name, Title: title},
		tenants: tallies{}, tools: tallies{}, lastFailed: map[string]failure{},
	}
	h.Watch(m.observe)
	return m
}

func (m *DrillMeter) observe(e *event.Event) {
	m.now = max(m.now, e.At)
	m.sample = m.sampler.advance(m.now, Sample{Backlog: m.backlog(), Dangling: m.total.Dangling})
	m.countEvent(e)
	m.updateTasks(e)
	backlog := m.backlog()
	m.sample.Backlog = max(m.sample.Backlog, backlog)
	m.sample.Dangling = max(m.sample.Dangling, m.total.Dangling)
	m.drill.PeakBacklog = max(m.drill.PeakBacklog, backlog)
	switch d := &m.drill; {
	case m.pending > 0 || d.Voided:
		d.Converged = false
		d.ConvergeMS = 0
	case d.Healed && !d.Converged && (m.usual == 0 || backlog <= m.usual):
		d.Converged = true
		d.ConvergeMS = m.now.Milliseconds() - d.HealedMS
	}
}

func (m *DrillMeter) backlog() int { return m.total.Unfinished + m.retrying }

func (m *DrillMeter) countEvent(e *event.Event) {
	switch current := &m.history.Current; e.Kind {
	case event.KindTask:
		m.arrive(current.Task)
	case event.KindRequest, event.KindUpstream, event.KindReply:
		m.countCall(e, current.Call)
	case event.KindReport:
		m.report(e.Report, m.counted(m.history.Task(e.Task)))
	case event.KindFault:
		m.fault()
	case event.KindPhase:
		phase := Phase{Name: e.Text, FromMS: m.now.Milliseconds()}
		m.drill.Phases = append(m.drill.Phases, phase)
		if phase.Faulty() {
			m.beginTrouble()
		}
	case event.KindDoubt:
		m.drill.Voided = m.drill.Voided || e.Doubt.Voids && e.Task == ""
	case event.KindHeal: // it starts the clock; of several, the last one counts
		m.drill.Healed = true
		m.drill.HealedMS = m.now.Milliseconds()
		m.drill.Converged = false
		m.drill.ConvergeMS = 0
		for _, tool := range m.tools {
			tool.comeback = comeback{}
		}
	default:
	}
}

func (m *DrillMeter) report(report *event.Report, task *taskCounts) {
	switch {
	case report.Name == event.Breaker && report.State == event.BreakerOpen:
		m.sample.Openings++
		cause := m.lastFailed[report.Resource] // a service's breaker is shared, and its report may name no task
		m.count(cmp.Or(task, cause.task), cause.tool, func(t *tally) { t.BreakerOpenings++ })
	case task == nil || task.exhausted:
	case report.State == "budget-exhausted" || report.Name == "budget" && report.State == "exhausted":
		task.exhausted = true
		m.count(task, nil, func(t *tally) { t.BudgetExhausted++ })
	}
}

func (m *DrillMeter) beginTrouble() {
	if !m.faulted && m.total.timed > 0 {
		m.usual = m.drill.PeakBacklog
	}
	m.faulted = true
}

func (m *DrillMeter) fault() {
	m.beginTrouble()
	if phases := m.drill.Phases; len(phases) > 0 {
		phases[len(phases)-1].Faults++
	}
}

// End returns the figures.
func (m *DrillMeter) End() Drill {
	d := m.drill
	d.DurationMS = m.now.Milliseconds()
	d.Total = m.total.end()
	d.Tenants = m.tenants.end()
	d.Tools = m.tools.end()
	m.addConvergence(&d)
	d.Series = Series{m.sampler.step.Milliseconds(), slices.Clone(m.sampler.samples)}
	return d
}

// count changes the total, and the figures of the task's tenant and of the
// tool, where they are known.
func (m *DrillMeter) count(task *taskCounts, tool *tally, add func(*tally)) {
	add(&m.total)
	if task != nil {
		add(task.tenant)
	}
	if tool != nil {
		add(tool)
	}
}
