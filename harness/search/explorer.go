package search

import (
	"fmt"
	"math/rand/v2"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	maxBases = 96
	// Only a short scenario is worth building on: a long one would shrink to a short one.
	maxBasisFaults = 5
	firstCostlyRun = 64
)

// A fittedCase is a case whose baseline has held, with what scenarios are fitted to.
type fittedCase struct {
	*runner.Case
	subject *scenarios.Subject
}

// An explorer is one separately seeded line of a search. What it tries next depends
// only on its own earlier runs.
type explorer struct {
	index  int
	random *rand.Rand
	cases  []fittedCase
	costly []fittedCase // tried ever more rarely
	made   int
	left   int // runs to make; negative for no limit

	seen    map[transition]bool
	reached map[string]bool
	bases   []basis
	// givingUp is a violating trial, to be tried again with a model that gives up.
	givingUp *trial
}

// A basis is a run that later scenarios build on.
type basis struct {
	fittedCase
	scenarios.Prefix
}

// A transition is one thing following another within a task, which is as close
// as the harness gets to the agent's state.
type transition struct{ from, to sign }

// A sign is what one event shows of that state.
type sign struct{ what, how string }

func newExplorer(index int, seed uint64, cases []fittedCase, runs int) *explorer {
	l := &explorer{
		index: index, random: rand.New(rand.NewPCG(seed, uint64(index))), left: -1,
		seen: map[transition]bool{}, reached: map[string]bool{},
	}
	for _, f := range cases {
		if f.Costly() && len(cases) > 1 {
			l.costly = append(l.costly, f)
		} else {
			l.cases = append(l.cases, f)
		}
	}
	if runs > 0 {
		l.left = (runs + explorerCount - 1 - index) / explorerCount
	}
	return l
}

func (l *explorer) next() trial {
	l.made++
	l.left--
	order := int64(l.made*explorerCount+l.index) << 20
	if givingUp := l.givingUp; givingUp != nil {
		l.givingUp, givingUp.order = nil, order
		return *givingUp
	}
	f := l.cases[l.random.IntN(len(l.cases))]
	from := basis{f, scenarios.Prefix{Path: f.subject.Baseline}}
	if powerOfTwo := l.made&(l.made-1) == 0; powerOfTwo && l.made >= firstCostlyRun && len(l.costly) > 0 {
		f = l.costly[l.random.IntN(len(l.costly))]
		from = basis{f, scenarios.Prefix{Path: f.subject.Baseline, UnderLoad: true}}
	} else if len(l.bases) > 0 && l.random.IntN(4) > 0 {
		from = l.bases[l.random.IntN(len(l.bases))]
	}
	scenario := from.subject.Draw(from.Prefix, l.random.Int())
	scenario.ID, scenario.Title = fmt.Sprintf("E%d-%d", l.index+1, l.made), scenarios.Describe(scenario.Faults)
	return newTrial(from.Case, scenario, order)
}

// learn keeps a run as a basis if it did anything that the explorer has not seen.
func (l *explorer) learn(p *played) {
	novel := false
	last := map[string]sign{}
	for _, e := range p.events {
		m := signOf(e)
		if m == (sign{}) {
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
		givingUp := newTrial(p.Case, &scenario, 0)
		l.givingUp = &givingUp
	}
	if novel && p.judgement.Verdict == invariants.Held && len(p.fired) == len(p.scenario.Faults) && len(p.fired) <= maxBasisFaults {
		l.keep(p)
	}
}

func (l *explorer) keep(p *played) {
	path := p.path
	for _, f := range l.cases {
		if f.Case != p.Case {
			continue
		}
		found := basis{f, scenarios.Prefix{Faults: p.scenario.Faults, Path: &path}}
		if len(l.bases) < maxBases {
			l.bases = append(l.bases, found)
		} else {
			l.bases[l.random.IntN(maxBases)] = found
		}
	}
}

// signOf says what an event shows of the agent's state, if anything.
func signOf(e *event.Event) sign {
	switch {
	case e.Report != nil:
		return sign{e.Report.Name, e.Report.State}
	case e.Fault != nil:
		return sign{"fault", e.Fault.Name}
	case e.Launch != nil:
		return sign{"start", string(e.Launch.Cause)}
	case e.Outcome != nil && e.Outcome.Effect != "":
		return sign{"effect", string(e.Outcome.Effect)}
	case e.Request != nil:
		return sign{"call", e.Request.Step}
	}
	return sign{}
}
