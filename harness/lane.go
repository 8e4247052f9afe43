package harness

import (
	"fmt"
	"math/rand/v2"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	maxLeads = 96
	// Only a short scenario is worth building on: a long one would shrink to a short one.
	maxLeadFaults  = 5
	firstCostlyRun = 64
)

// A field is a case that can be searched.
type field struct {
	*Case
	subject *scenarios.Subject
}

// A lane is one separately seeded line of a search. What it tries next depends
// only on its own earlier runs.
type lane struct {
	index  int
	random *rand.Rand
	fields []field
	costly []field // tried ever more rarely
	made   int
	left   int // runs to make; negative for no limit

	seen    map[transition]bool
	reached map[string]bool
	leads   []lead
	// twin is a violating trial, to be tried again with a model that gives up.
	twin *trial
}

type lead struct {
	field
	scenarios.Lead
}

// A transition is one thing following another within a task, which is as close
// as the harness gets to the agent's state.
type transition struct{ from, to mark }

type mark struct{ what, how string }

func newLane(index int, seed uint64, fields []field, runs int) *lane {
	l := &lane{
		index: index, random: rand.New(rand.NewPCG(seed, uint64(index))), left: -1,
		seen: map[transition]bool{}, reached: map[string]bool{},
	}
	for _, f := range fields {
		if f.OnRequest && len(fields) > 1 {
			l.costly = append(l.costly, f)
		} else {
			l.fields = append(l.fields, f)
		}
	}
	if runs > 0 {
		l.left = (runs + laneCount - 1 - index) / laneCount
	}
	return l
}

func (l *lane) next() trial {
	l.made++
	l.left--
	order := int64(l.made*laneCount+l.index) << 20
	if twin := l.twin; twin != nil {
		l.twin, twin.order = nil, order
		return *twin
	}
	f := l.fields[l.random.IntN(len(l.fields))]
	from := lead{f, scenarios.Lead{Path: f.subject.Baseline}}
	if powerOfTwo := l.made&(l.made-1) == 0; powerOfTwo && l.made >= firstCostlyRun && len(l.costly) > 0 {
		f = l.costly[l.random.IntN(len(l.costly))]
		from = lead{f, scenarios.Lead{Path: f.subject.Baseline, UnderLoad: true}}
	} else if len(l.leads) > 0 && l.random.IntN(4) > 0 {
		from = l.leads[l.random.IntN(len(l.leads))]
	}
	scenario := from.subject.Draw(from.Lead, l.random.Int())
	scenario.ID, scenario.Title = fmt.Sprintf("E%d-%d", l.index+1, l.made), scenarios.Describe(scenario.Faults)
	return newTrial(from.Case, scenario, order)
}

// learn keeps a run as a lead if it did anything that the lane has not seen.
func (l *lane) learn(p *played) {
	novel := false
	last := map[string]mark{}
	for _, e := range p.events {
		m := markOf(e)
		if m == (mark{}) {
			continue
		}
		if t := (transition{last[e.Task], m}); !l.seen[t] {
			l.seen[t], novel = true, true
			if e.Report != nil {
				l.reached[e.Report.Activation()] = true
			} else if e.Request == nil {
				l.reached[m.what+" "+m.how] = true
			}
		}
		last[e.Task] = m
	}
	if p.judgement.Verdict == invariants.Violated && p.choice == event.Retries {
		scenario := *p.scenario
		scenario.Model = event.GivesUp
		twin := newTrial(p.Case, &scenario, 0)
		l.twin = &twin
	}
	if novel && p.judgement.Verdict == invariants.Held && len(p.fired) == len(p.scenario.Faults) && len(p.fired) <= maxLeadFaults {
		l.keep(p)
	}
}

func (l *lane) keep(p *played) {
	path := p.path
	for _, f := range l.fields {
		if f.Case != p.Case {
			continue
		}
		found := lead{f, scenarios.Lead{Faults: p.scenario.Faults, Path: &path}}
		if len(l.leads) < maxLeads {
			l.leads = append(l.leads, found)
		} else {
			l.leads[l.random.IntN(maxLeads)] = found
		}
	}
}

// markOf says what an event shows of the agent's state, if anything.
func markOf(e *event.Event) mark {
	switch {
	case e.Report != nil:
		return mark{e.Report.Name, e.Report.State}
	case e.Fault != nil:
		return mark{"fault", e.Fault.Name}
	case e.Launch != nil:
		return mark{"start", string(e.Launch.Cause)}
	case e.Outcome != nil && e.Outcome.Effect != "":
		return mark{"effect", string(e.Outcome.Effect)}
	case e.Request != nil:
		return mark{"call", e.Request.Step}
	}
	return mark{}
}
