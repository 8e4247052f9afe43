// Package standins makes a tape ready to take the place of an agent's model and tools in a run.
package standins

import (
	"github.com/mishap-dev/mishap/fixtures/plan"
	"github.com/mishap-dev/mishap/fixtures/standin"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Set is the stand-ins that one tape gives.
type Set struct {
	// Header carries the recording into each run's tape, which then stands alone.
	Header tape.Header
	Tasks  []runner.Task
	// Events are those that the stand-ins answer from.
	Events []event.Event
	// Doubts are about what the tape shows that mishap cannot judge.
	Doubts []event.Doubt
	// Notes say what the tape cannot show.
	Notes    []string
	Upstream func(*runner.Run) (proxy.Upstream, error)
	// Recaster, if set, says what else is new in a copy of the task, given the value that names it. It may return nil.
	Recaster func(recordedID string) Recast

	plan *plan.Plan // nil in a strict replay
}

// Subject is what scenarios would be fitted to, as far as the tape shows it without a run.
func (s *Set) Subject(name string, offers []string) *scenarios.Subject {
	subject := &scenarios.Subject{Case: name, Baseline: new(scenarios.Path), Offers: offers, Tools: s.Header.Rules.Tools}
	if s.plan != nil {
		for _, request := range s.plan.Requests() {
			subject.Baseline.Observe(&event.Event{Kind: event.KindRequest, Request: request})
		}
	}
	return subject
}

// Outline is the plan of stand-ins from [FollowPlan], as it is shown.
func (s *Set) Outline() plan.Outline { return s.plan.Outline() }

// InProcessTools lists the tools that made no call in the recording.
func (s *Set) InProcessTools() []string {
	if s.plan == nil {
		return nil
	}
	return s.plan.InProcessTools()
}

// FollowPlan makes stand-ins that keep state and follow the tape's plan. Of a
// tape that was itself played against stand-ins, it takes the recording.
func FollowPlan(t *tape.Tape) (*Set, error) {
	header := standInHeader(t)
	if header.Recording = t.Header.Recording; len(header.Recording) == 0 {
		header.Recording = t.Events
	}
	recording, err := plan.Compile(header.Recording, header.Rules)
	if err != nil {
		return nil, err
	}
	s := &Set{
		Header: header, Events: header.Recording, Tasks: []runner.Task{{ID: runner.MainTask, Job: recording.Job()}},
		Notes: Lacking(&t.Header), Doubts: recording.Touches.Doubts(), plan: recording,
	}
	s.Upstream = func(run *runner.Run) (proxy.Upstream, error) {
		world := standin.New(recording, run.Model)
		run.ObserveShared(world.Observe)
		return world, nil
	}
	return s, nil
}

// ReplayStrictly makes stand-ins that give the tape's replies, failures
// included, to exactly the tape's requests. Paced keeps the recorded pauses.
func ReplayStrictly(t *tape.Tape, paced bool) *Set {
	return &Set{
		Header: standInHeader(t), Events: t.Events, Tasks: []runner.Task{{ID: runner.MainTask}}, Notes: Lacking(&t.Header),
		Doubts: Touches(t.Events, t.Header.Rules).Doubts(),
		Upstream: func(*runner.Run) (proxy.Upstream, error) {
			return standin.NewPlayer(t.Events, t.Header.Rules, standin.Playing{Paced: paced})
		},
	}
}

// Lacking says what a tape cannot show, a sentence each.
func Lacking(header *tape.Header) (notes []string) {
	for _, lack := range header.Lacks {
		notes = append(notes, "The tape lacks "+lack+".")
	}
	return notes
}

func standInHeader(t *tape.Tape) tape.Header {
	h := t.Header
	return tape.Header{
		Services: h.Services, Placeholders: h.Placeholders, KnowsKeys: h.KnowsKeys, Rules: h.Rules, Wall: h.Wall,
	}
}
