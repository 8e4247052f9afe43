package reports

import (
	"maps"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A DrillMeter folds a drill's events into its figures. Its memory follows the
// tasks that are open or unsettled, not the length of the drill.
type DrillMeter struct {
	drill          Drill
	total          tally
	tenants, tools tallies
	sampler        sampler
	sample         *Sample
	now            time.Duration

	tasks     map[string]*meteredTask
	calls     map[int]*meteredCall
	launched  map[int][]string  // the tasks of each running start
	lastFault map[string]*tally // by resource: the tool that failed last
	// reportsEnds is set once the agent has reported an end. Until then, a
	// task ends with its process.
	reportsEnds bool
	ledgered    bool
	backlog     int
	// owed counts the tasks from before the healing that are open or dangling.
	owed    int
	drained time.Duration
}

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

// NewDrillMeter starts measuring a drill.
func NewDrillMeter(name, title string) *DrillMeter {
	return &DrillMeter{
		drill:   Drill{Name: name, Title: title, Phases: []Phase{}},
		tenants: tallies{}, tools: tallies{},
		tasks: map[string]*meteredTask{}, calls: map[int]*meteredCall{},
		launched: map[int][]string{}, lastFault: map[string]*tally{},
	}
}

// Observe takes the drill's next event.
func (m *DrillMeter) Observe(e *event.Event) {
	m.now = max(m.now, e.At)
	m.sample = m.sampler.advance(m.now, Sample{Backlog: m.backlog, Dangling: m.total.Dangling})
	switch e.Kind {
	case event.KindTask:
		m.arrive(e)
	case event.KindStart:
		m.launch(e)
	case event.KindExit:
		m.exit(e)
	case event.KindRequest:
		m.request(e)
	case event.KindUpstream:
		m.upstream(e)
	case event.KindReply:
		m.reply(e)
	case event.KindReport:
		m.report(e.Report, m.tasks[e.Task])
	case event.KindFault:
		if phases := m.drill.Phases; len(phases) > 0 {
			phases[len(phases)-1].Faults++
		}
	case event.KindPhase:
		m.drill.Phases = append(m.drill.Phases, Phase{Name: e.Text, FromMS: m.now.Milliseconds()})
	case event.KindHeal:
		m.heal()
	case event.KindSettled:
		m.settle(e.Task)
	default:
	}
	m.sample.Backlog = max(m.sample.Backlog, m.backlog)
	m.sample.Dangling = max(m.sample.Dangling, m.total.Dangling)
	m.drill.PeakBacklog = max(m.drill.PeakBacklog, m.backlog)
}

// End returns the figures.
func (m *DrillMeter) End() Drill {
	d := m.drill
	d.DurationMS = m.now.Milliseconds()
	if d.Converged = d.Healed && m.owed == 0; d.Converged {
		d.ConvergeMS = max(0, m.drained.Milliseconds()-d.HealedMS)
	}
	d.Total, d.Tenants, d.Tools = m.total.end(), m.tenants.end(), m.tools.end()
	d.Series = Series{m.sampler.step.Milliseconds(), orEmpty(slices.Clone(m.sampler.samples))}
	return d
}

// count changes the total, and the figures of the task's tenant and of the
// tool, where they are known.
func (m *DrillMeter) count(task *meteredTask, tool *tally, change func(*tally)) {
	change(&m.total)
	if task != nil {
		change(task.tenant)
	}
	if tool != nil {
		change(tool)
	}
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
