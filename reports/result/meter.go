package result

import (
	"slices"
	"time"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/tape/event"
)

// A DrillMeter folds a drill's events into its figures. Its memory follows the
// tasks that have neither succeeded nor settled, not the length of the drill.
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
	faulted bool
	// usual is the peak backlog before the first fault, if a task had ended by then.
	usual int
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
		if task := m.tasks[e.Task]; task != nil && task.succeeded {
			m.settle(e.Task) // it can leave nothing dangling
		}
	case event.KindFault:
		m.fault()
	case event.KindPhase:
		m.drill.Phases = append(m.drill.Phases, Phase{Name: e.Text, FromMS: m.now.Milliseconds()})
	case event.KindDoubt:
		m.drill.Voided = m.drill.Voided || e.Doubt.Voids && e.Task == ""
	case event.KindHeal:
		m.heal()
	case event.KindSettled:
		m.settle(e.Task)
	default:
	}
	m.sample.Backlog = max(m.sample.Backlog, m.backlog)
	m.sample.Dangling = max(m.sample.Dangling, m.total.Dangling)
	m.drill.PeakBacklog = max(m.drill.PeakBacklog, m.backlog)
	switch d := &m.drill; {
	case m.owed > 0 || d.Voided:
		d.Converged, d.ConvergeMS = false, 0
	case d.Healed && !d.Converged && !m.backlogged():
		d.Converged, d.ConvergeMS = true, m.now.Milliseconds()-d.HealedMS
	}
}

func (m *DrillMeter) backlogged() bool { return m.usual > 0 && m.backlog > m.usual }

func (m *DrillMeter) fault() {
	if !m.faulted && m.total.timed > 0 {
		m.usual = m.drill.PeakBacklog
	}
	m.faulted = true
	if phases := m.drill.Phases; len(phases) > 0 {
		phases[len(phases)-1].Faults++
	}
}

// End returns the figures.
func (m *DrillMeter) End() Drill {
	d := m.drill
	d.DurationMS = m.now.Milliseconds()
	d.Total, d.Tenants, d.Tools = m.total.end(), m.tenants.end(), m.tools.end()
	d.Series = Series{m.sampler.step.Milliseconds(), format.OrEmpty(slices.Clone(m.sampler.samples))}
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
