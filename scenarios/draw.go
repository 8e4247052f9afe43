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

// A Prefix is the faults that have been played so far, and the path that their run took.
type Prefix struct {
	Faults []fault.Rule
	Path   *Path
	// UnderLoad asks for faults that last, since only those show anything new about many tasks at once.
	UnderLoad bool
}

// An action is one kind of fault. Drawing the kind first keeps the many ways to
// break a call from crowding out crashes and the operator's faults.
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

// loadActions are those that are drawn under load: faults that last, or can be made to.
var loadActions = []action{
	func(f *fault.Fault) bool { return f.Span == fault.Lasting }, having(fault.Hangs), having(fault.Refuses),
}

// The generators of a fault's parameters. Each shrinks to the fault's default, which is zero.
var (
	repeats   = rapid.SampledFrom([]fault.Times{0, 0, 0, 2, 4, fault.Forever})
	lengths   = rapid.OneOf(rapid.Just[time.Duration](0), seconds(5, 20, 60))
	delays    = rapid.OneOf(rapid.Just[time.Duration](0), seconds(1, 8, 25))
	waits     = rapid.OneOf(rapid.Just[time.Duration](0), seconds(15, 40))
	sides     = rapid.SampledFrom([]fault.When{fault.Before, fault.After})
	choices   = rapid.SampledFrom([]event.Choice{event.Retries, event.GivesUp})
	additions = rapid.SampledFrom([]int{1, 1, 1, 2, 2, 3}) // faults added to those already played
	sometimes = rapid.Bool()
	rarely    = rapid.SampledFrom([]bool{false, false, false, true})
	// A service that fails every call opens a breaker. One that fails only some keeps it closed, and draws retries.
	spacings = rapid.SampledFrom([]int{0, 2})
)

// seconds gives one of a few lengths, chosen to fall on either side of usual timeouts and leases.
func seconds(counts ...time.Duration) *rapid.Generator[time.Duration] {
	return rapid.Map(rapid.SampledFrom(counts), func(n time.Duration) time.Duration { return n * time.Second })
}

// evenly favours no value. SampledFrom favours the first ones, and so would a run's first steps.
func evenly[T any](values []T) *rapid.Generator[T] {
	return rapid.Map(rapid.Permutation(values), func(shuffled []T) T { return shuffled[0] })
}

// Draw makes a scenario from a seed: the faults already played, and then more on what is left of their path.
func (a *Subject) Draw(from Prefix, seed int) *Scenario {
	// Only Example takes a seed and works outside a test. Check reads global test flags, its seed
	// among them, and MakeFuzz needs a real *testing.T. All three run a generator in the same way.
	return rapid.Custom(func(t *rapid.T) *Scenario {
		d := a.newDraft(t, from)
		if !from.UnderLoad {
			// A scenario uses only some actions, which finds what always mixing them would mask.
			d.actions = rapid.Permutation(actions).Draw(t, "actions")[:rapid.IntRange(4, 10).Draw(t, "in use")]
		}
		d.grow(min(len(from.Faults)+additions.Draw(t, "additions"), maxDrawn))
		return &Scenario{Version: Version, Case: a.Case, Faults: d.rules, Model: choices.Draw(t, "model")}
	}).Example(seed)
}

// NextFault generates one more fault, placed on what is left of the path of those already played.
func (a *Subject) NextFault(from Prefix) *rapid.Generator[fault.Rule] {
	return rapid.Custom(func(t *rapid.T) fault.Rule {
		d := a.newDraft(t, from)
		if d.grow(len(from.Faults) + 1); len(d.rules) == len(from.Faults) {
			t.Skip("no fault fits what is left of the run")
		}
		return d.rules[len(from.Faults)]
	})
}

// A draft is a scenario while it is drawn.
type draft struct {
	t       *rapid.T
	subject *Subject
	actions []action
	rules   []fault.Rule
	// ahead holds the places that are expected after the last fault.
	ahead     []fault.Place
	underLoad bool
}

func (a *Subject) newDraft(t *rapid.T, from Prefix) *draft {
	d := &draft{
		t: t, subject: a, actions: actions, rules: slices.Clone(from.Faults),
		ahead: from.Path.places[from.Path.latest:], underLoad: from.UnderLoad,
	}
	if from.UnderLoad {
		d.actions = loadActions
		d.ahead = d.ahead[:len(d.ahead)/2]
	}
	return d
}

// grow adds rules until there are so many, or until it seems that no more will fit.
func (d *draft) grow(wanted int) {
	const maxTries = 32
	faults := d.subject.Faults()
	for tries := 0; len(d.rules) < wanted && tries < maxTries; tries++ {
		if len(d.ahead) == 0 {
			d.ahead = d.subject.Baseline.places // after a crash, the agent may go through it all again
		}
		act := evenly(d.actions).Draw(d.t, "action")
		kinds := slices.DeleteFunc(slices.Clone(faults), func(f *fault.Fault) bool { return !act(f) })
		if len(kinds) > 0 {
			d.add(kinds)
		}
	}
}

// add places one of the faults, if it fits anywhere ahead.
func (d *draft) add(kinds []*fault.Fault) {
	kind := evenly(kinds).Draw(d.t, "fault")
	rule := rapid.SampledFrom(forms(kind)).Draw(d.t, "form")
	placed := kind.Place(rule)
	var fitting []int
	for i, place := range d.ahead {
		if reaches(&placed, place) {
			fitting = append(fitting, i)
		}
	}
	if len(fitting) == 0 {
		return
	}
	positions := evenly(fitting)
	if len(d.rules) > 0 {
		// Bugs that need several faults mostly need them close together.
		positions = rapid.OneOf(rapid.SampledFrom(fitting[:min(len(fitting), 2)]), positions)
	}
	at := positions.Draw(d.t, "position")
	d.tune(&rule, kind)
	d.pin(&rule, kind, fitting[:slices.Index(fitting, at)], d.ahead[at])
	rule.Then = len(d.rules) > 0
	d.rules = append(d.rules, rule)
	d.ahead = d.ahead[at+1:]
}

// pin places a rule at one step or, for one that lasts, sometimes from there on at everything like it.
func (d *draft) pin(rule *fault.Rule, kind *fault.Fault, before []int, place fault.Place) {
	lasts := rule.Times != 0 || rule.For != 0 || kind.Span == fault.Lasting
	switch {
	case !lasts || !d.underLoad && rule.Every == 0 && !sometimes.Draw(d.t, "whole service"):
		rule.Step = place.Step()
	case place.Request != nil:
		rule.Resource = place.Request.Resource
	}
	placed := kind.Place(*rule)
	for _, i := range before {
		if reaches(&placed, d.ahead[i]) {
			rule.Nth = max(rule.Nth, 1) + 1
		}
	}
}

// tune varies how hard a fault strikes, and when it heals.
func (d *draft) tune(rule *fault.Rule, kind *fault.Fault) {
	switch kind.Span {
	case fault.Repeatable:
		if d.underLoad {
			rule.For, rule.Every = 30*time.Second, spacings.Draw(d.t, "every")
		} else {
			rule.Times = repeats.Draw(d.t, "times")
		}
	case fault.Lasting:
		rule.For = lengths.Draw(d.t, "for")
		if d.underLoad {
			rule.Every = spacings.Draw(d.t, "every")
		} else if rarely.Draw(d.t, "flaps") {
			rule.Every = 2
		}
	case fault.Momentary:
		if kind.Layer == fault.Orchestration && kind.Needs == "" && rarely.Draw(d.t, "crash loop") {
			rule.Every = rapid.IntRange(2, 3).Draw(d.t, "every")
			rule.Times = 8
		}
	case fault.Sticky:
	}
	if kind.Defaults.Delay > 0 && kind.Defaults.Size == 0 {
		rule.Delay = delays.Draw(d.t, "delay")
	}
	if kind.Defaults.Wait > 0 {
		rule.Wait = waits.Draw(d.t, "wait")
	}
	if kind.Defaults.When != "" && kind.Span == fault.Momentary {
		rule.When = sides.Draw(d.t, "when")
	}
}
