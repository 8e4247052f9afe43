package scenarios

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// maxDrawn bounds the faults of one drawn scenario.
const maxDrawn = 8

// A Lead is a scenario that has been played, and the path that it took.
type Lead struct {
	Faults []fault.Rule
	Path   *Path
	// UnderLoad asks for faults that last, which are what a crowd of tasks can tell something new about.
	UnderLoad bool
}

// An action is one kind of move of the state machine. Drawing the kind first
// keeps the many ways to break a call from crowding out crashes and people.
type action func(*fault.Fault) bool

func having(traits fault.Traits) action { return func(f *fault.Fault) bool { return f.Has(traits) } }

func inLayer(layer fault.Layer) action { return func(f *fault.Fault) bool { return f.Layer == layer } }

var actions = []action{
	having(fault.Crashes), having(fault.Restarts), having(fault.AddsWorker), having(fault.Cancels),
	having(fault.BlocksUndo), having(fault.Slows), having(fault.LeavesInDoubt), having(fault.Refuses),
	inLayer(fault.Network), inLayer(fault.Tool), inLayer(fault.Model),
	inLayer(fault.Orchestration),
	func(f *fault.Fault) bool { return f.Layer == fault.Orchestration && f.Needs != "" },
	func(*fault.Fault) bool { return true },
}

// Draw makes a scenario from a seed: the lead's faults, and then more on what is left of its path.
func (a *Subject) Draw(lead Lead, seed int) *Scenario {
	return rapid.Custom(func(t *rapid.T) *Scenario {
		m := machine{t: t, faults: a.Faults(), rules: slices.Clone(lead.Faults), ahead: lead.Path.places[lead.Path.latest:]}
		if m.underLoad = lead.UnderLoad; m.underLoad {
			m.actions = []action{func(f *fault.Fault) bool { return f.Span == fault.Lasting }, having(fault.Hangs)}
			m.ahead = m.ahead[:len(m.ahead)/2]
		}
		// Each case has only some actions switched on, which finds what always mixing them would mask.
		for len(m.actions) == 0 {
			m.actions = slices.DeleteFunc(slices.Clone(actions), func(action) bool { return m.pick(2) == 0 })
		}
		wanted := min(len(m.rules)+oneOf(&m, 1, 1, 1, 2, 2, 3), maxDrawn)
		for tries := 0; len(m.rules) < wanted && tries < 32; tries++ {
			if len(m.ahead) == 0 {
				m.ahead = a.Baseline.places // after a crash, the agent may go through it all again
			}
			m.step()
		}
		return &Scenario{Version: Version, Case: a.Case, Faults: m.rules, Model: oneOf(&m, event.Retries, event.GivesUp)}
	}).Example(seed)
}

// A machine is the state of one scenario while it is drawn.
type machine struct {
	t       *rapid.T
	faults  []*fault.Fault
	actions []action
	rules   []fault.Rule
	// ahead holds the places that are expected after the last fault.
	ahead     []fault.Place
	underLoad bool
}

var drawBit = rapid.Bool()

// pick is uniform. rapid's own integers favour small values, and so would favour a run's first steps.
func (m *machine) pick(n int) (value int) {
	for span := 1; span < 4*n; span *= 2 {
		if value *= 2; drawBit.Draw(m.t, "bit") {
			value++
		}
	}
	return value % n
}

func oneOf[T any](m *machine, values ...T) T { return values[m.pick(len(values))] }

func (m *machine) step() {
	act := oneOf(m, m.actions...)
	kinds := slices.DeleteFunc(slices.Clone(m.faults), func(f *fault.Fault) bool { return !act(f) })
	if len(kinds) == 0 {
		return
	}
	kind := oneOf(m, kinds...)
	rule := oneOf(m, forms(kind)...)
	placed := kind.Place(rule)
	var fitting []int
	for i, place := range m.ahead {
		if reaches(&placed, place) {
			fitting = append(fitting, i)
		}
	}
	if len(fitting) == 0 {
		return
	}
	// Bugs that need several faults mostly need them close together.
	at := oneOf(m, fitting...)
	if len(m.rules) > 0 && m.pick(2) == 0 {
		at = oneOf(m, fitting[:min(len(fitting), 2)]...)
	}
	m.tune(&rule, kind)
	m.pin(&rule, kind, fitting[:slices.Index(fitting, at)], m.ahead[at])
	rule.Then = len(m.rules) > 0
	m.rules, m.ahead = append(m.rules, rule), m.ahead[at+1:]
}

// pin places a rule at one step or, for one that lasts, sometimes from there on at everything like it.
func (m *machine) pin(rule *fault.Rule, kind *fault.Fault, before []int, place fault.Place) {
	lasts := rule.Times != 0 || rule.For != 0 || kind.Span == fault.Lasting
	switch {
	case !lasts || !m.underLoad && rule.Every == 0 && m.pick(2) == 0:
		rule.Step = place.Step()
	case place.Request != nil:
		rule.Resource = place.Request.Resource
	}
	placed := kind.Place(*rule)
	for _, i := range before {
		if reaches(&placed, m.ahead[i]) {
			rule.Nth = max(rule.Nth, 1) + 1
		}
	}
}

// tune varies how hard a fault strikes, and when it heals.
func (m *machine) tune(rule *fault.Rule, kind *fault.Fault) {
	switch kind.Span {
	case fault.Repeatable:
		if m.underLoad {
			rule.For = 30 * time.Second
		} else {
			rule.Times = oneOf[fault.Times](m, 0, 0, 0, 2, 4, fault.Forever)
		}
	case fault.Lasting:
		rule.For = oneOf(m, 0, 0, 5*time.Second, 20*time.Second, time.Minute)
		rule.Every = oneOf(m, 0, 0, 0, 2) // it flaps
	case fault.Momentary:
		if kind.Layer == fault.Orchestration && kind.Needs == "" && m.pick(4) == 0 {
			rule.Every, rule.Times = oneOf(m, 2, 3), 8 // a crash loop
		}
	case fault.Sticky:
	}
	if kind.Defaults.Delay > 0 && kind.Defaults.Size == 0 {
		rule.Delay = oneOf(m, 0, 0, time.Second, 8*time.Second, 25*time.Second)
	}
	if kind.Defaults.Wait > 0 {
		rule.Wait = oneOf(m, 0, 0, 15*time.Second, 40*time.Second)
	}
	if kind.Defaults.When != "" && kind.Span == fault.Momentary {
		rule.When = oneOf(m, fault.Before, fault.After)
	}
}
