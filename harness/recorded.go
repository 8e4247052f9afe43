package harness

import (
	"github.com/mishap-dev/mishap/fixtures/standin"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// StandIns is a tape, made ready to take the place of an agent's model and tools.
type StandIns struct {
	// Header carries the recording into each run's tape, which then stands alone.
	Header tape.Header
	Tasks  []Task
	// Events are those that the stand-ins answer from.
	Events []event.Event
	// Doubts are about what the tape shows that mishap cannot judge.
	Doubts []event.Doubt
	// Notes say what the tape cannot show.
	Notes    []string
	Upstream func(*Run) (proxy.Upstream, error)

	plan *standin.Recording // nil in a strict replay
}

// Subject is what scenarios would be fitted to, as far as the tape shows it without a run.
func (s *StandIns) Subject(name string, offers []string) *scenarios.Subject {
	subject := &scenarios.Subject{Case: name, Baseline: new(scenarios.Path), Offers: offers, Tools: s.Header.Rules.Tools}
	if s.plan != nil {
		for _, request := range s.plan.Requests() {
			subject.Baseline.Observe(&event.Event{Kind: event.KindRequest, Request: request})
		}
	}
	return subject
}

// FollowPlan makes stand-ins that keep state and follow the tape's plan. Of a
// tape that was itself played against stand-ins, it takes the recording.
func FollowPlan(t *tape.Tape) (*StandIns, error) {
	header := standInHeader(t)
	if header.Recording = t.Header.Recording; len(header.Recording) == 0 {
		header.Recording = t.Events
	}
	recording, err := standin.NewRecording(header.Recording, header.Rules)
	if err != nil {
		return nil, err
	}
	s := &StandIns{Header: header, Events: header.Recording, Tasks: []Task{{MainTask, recording.Job()}}, Notes: lacking(&t.Header)}
	s.plan = recording
	s.Doubts = recording.Touches().Doubts()
	s.Upstream = func(run *Run) (proxy.Upstream, error) {
		world := recording.World(run.Model)
		run.Proxy.Log.Observe(world.Observe)
		return world, nil
	}
	return s, nil
}

// ReplayStrictly makes stand-ins that give the tape's replies, failures
// included, to exactly the tape's requests. Paced keeps the recorded pauses.
func ReplayStrictly(t *tape.Tape, paced bool) *StandIns {
	return &StandIns{
		Header: standInHeader(t), Events: t.Events, Tasks: []Task{{MainTask, event.Job{}}}, Notes: lacking(&t.Header),
		Doubts: Touches(t.Events, t.Header.Rules).Doubts(),
		Upstream: func(*Run) (proxy.Upstream, error) {
			return standin.NewPlayer(t.Events, t.Header.Rules, standin.Playing{Paced: paced})
		},
	}
}

func lacking(header *tape.Header) (notes []string) {
	for _, lack := range header.Lacks {
		notes = append(notes, "The tape lacks "+lack+".")
	}
	return notes
}

func standInHeader(t *tape.Tape) tape.Header {
	h := t.Header
	return tape.Header{Services: h.Services, Placeholders: h.Placeholders, KnowsKeys: h.KnowsKeys, Rules: h.Rules, Wall: h.Wall}
}
