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
	x := &explorer{
		index: index, random: rand.New(rand.NewPCG(seed, uint64(index))), left: -1,
		seen: map[transition]bool{}, reached: map[string]bool{},
	}
	for _, f := range cases {
		if f.Costly() && len(cases) > 1 {
			x.costly = append(x.costly, f)
		} else {
			x.cases = append(x.cases, f)
		}
	}
	if runs > 0 {
		x.left = (runs + explorerCount - 1 - index) / explorerCount
	}
	return x
}

func (x *explorer) next() trial {
	x.made++
	x.left--
	order := int64(x.made*explorerCount+x.index) << 20
	if givingUp := x.givingUp; givingUp != nil {
		x.givingUp = nil
		givingUp.order = order
		return *givingUp
	}
	f := x.cases[x.random.IntN(len(x.cases))]
	from := basis{f, scenarios.Prefix{Path: f.subject.Baseline}}
	if powerOfTwo := x.made&(x.made-1) == 0; powerOfTwo && x.made >= firstCostlyRun && len(x.costly) > 0 {
		f = x.costly[x.random.IntN(len(x.costly))]
		from = basis{f, scenarios.Prefix{Path: f.subject.Baseline, UnderLoad: true}}
	} else if len(x.bases) > 0 && x.random.IntN(4) > 0 {
		from = x.bases[x.random.IntN(len(x.bases))]
	}
	scenario := from.subject.Draw(from.Prefix, x.random.Int())
	scenario.ID = fmt.Sprintf("E%d-%d", x.index+1, x.made)
	scenario.Title = scenarios.Describe(scenario.Faults)
	return newTrial(from.Case, scenario, order)
}

// learn keeps a run as a basis if it did anything that the explorer has not seen.
func (x *explorer) learn(p *played) {
	novel := false
	last := map[string]sign{}
	for _, e := range p.events {
		m := signOf(e)
		if m == (sign{}) {
			continue
		}
		if t := (transition{last[e.Task], m}); !x.seen[t] {
			x.seen[t] = true
			novel = true
			if e.Report != nil {
				x.reached[e.Report.Activation()] = true
			} else if e.Request == nil {
				x.reached[m.what+" "+m.how] = true
			}
		}
		last[e.Task] = m
	}
	if p.judgement.Verdict == invariants.Violated && p.choice == event.Retries {
		scenario := *p.scenario
		scenario.Model = event.GivesUp
		givingUp := newTrial(p.Case, &scenario, 0)
		x.givingUp = &givingUp
	}
	if novel && p.judgement.Verdict == invariants.Held && len(p.fired) == len(p.scenario.Faults) &&
		len(p.fired) <= maxBasisFaults {
		x.keep(p)
	}
}

func (x *explorer) keep(p *played) {
	path := p.path
	for _, f := range x.cases {
		if f.Case != p.Case {
			continue
		}
		found := basis{f, scenarios.Prefix{Faults: p.scenario.Faults, Path: &path}}
		if len(x.bases) < maxBases {
			x.bases = append(x.bases, found)
		} else {
			x.bases[x.random.IntN(maxBases)] = found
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
