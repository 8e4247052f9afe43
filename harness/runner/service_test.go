package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// A scriptedService gives its answers in turn. An empty one is a death.
type scriptedService struct {
	Service
	answers []event.ClaimState
}

func (*scriptedService) Admit(task *Task, _ int) (StandIns, error) {
	return namedStandIns(task.ID), nil
}

func (s *scriptedService) send(context.Context, event.Cause, []Task) *event.Claim {
	state := s.answers[0]
	if s.answers = s.answers[1:]; state == "" {
		return nil
	}
	return &event.Claim{State: state}
}

func idle(start *Start) (event.Exit, error) {
	<-start.Context.Done()
	return event.Exit{}, nil
}

// deliveries plays a script on a service, and tells what happened to its tasks.
func deliveries(t *testing.T, script Script, c Case, answers ...event.ClaimState) string {
	c.Open = func(run *Run) (Target, error) {
		s := &scriptedService{answers: answers}
		s.Service = Service{Run: run, Launch: idle, Processes: 1, Send: s.send}
		return s, nil
	}
	return storyOf(t, script, c)
}

func storyOf(t *testing.T, script Script, c Case) string {
	c.Header.VirtualClock = true
	c.Tasks = []Task{{ID: MainTask}}
	var story []string
	h := history.New(&c.Header)
	observe := func(e *event.Event) {
		h.Add(e)
		switch {
		case e.Delivery != nil:
			story = append(story, string(e.Delivery.Cause))
		case e.Claim != nil:
			story = append(story, string(e.Claim.State))
		case e.Doubt != nil:
			story = append(story, fmt.Sprint("doubt ", e.Doubt.Code))
		case e.Kind == event.KindSettled:
			story = append(story, "settled")
		}
	}
	Play(t.Context(), &c, script, Options{Wall: DefaultWall, History: h, Observers: []func(*event.Event){observe}})
	return strings.Join(story, ", ")
}

var oneTask = Drill{
	Drill: &scenarios.Drill{
		Arrivals: scenarios.Arrivals{Rate: 1}, Converge: time.Minute,
		Phases: []scenarios.Phase{{Name: scenarios.Steady, For: time.Second}},
	},
	Faults: make([][]fault.Placed, 1),
}

func TestAScenarioAndADrillOfOneTaskDeliverAlike(t *testing.T) {
	for want, answers := range map[string][]event.ClaimState{
		"first, succeeded, settled":          {event.ClaimSucceeded},
		"first, failed, settled":             {event.ClaimFailed},
		"first, restart, succeeded, settled": {"", event.ClaimSucceeded},
		"first, restart, restart, settled":   {"", "", ""},
	} {
		for _, script := range []Script{Scenario{}, oneTask} {
			if got := deliveries(t, script, Case{Restarts: 2}, answers...); got != want {
				t.Errorf("%T: got %s, want %s", script, got, want)
			}
		}
	}
}

func TestAOneShotAgentHasDeliveriesAndClaimsToo(t *testing.T) {
	for want, launch := range map[string]Launcher{
		"first, succeeded, settled": func(*Start) (event.Exit, error) { return event.Exit{}, nil },
		"first, failed, settled":    func(*Start) (event.Exit, error) { return event.Exit{Code: 1}, nil },
		"first, settled":            idle, // stopped at the wall
	} {
		c := Case{Open: func(run *Run) (Target, error) { return OneShot{Run: run, Launch: launch}, nil }}
		if got := storyOf(t, Scenario{}, c); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestADrillDeliversAFailedTaskAgainIfTheCaseAllows(t *testing.T) {
	got := deliveries(t, oneTask, Case{Offers: []string{"redeliver"}}, event.ClaimFailed, event.ClaimSucceeded)
	if want := "first, failed, redelivery, succeeded, settled"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATaskThatKeepsFailingIsSettledAfterALastDelivery(t *testing.T) {
	got := deliveries(t, oneTask, Case{Offers: []string{"redeliver"}}, slices.Repeat([]event.ClaimState{event.ClaimFailed}, 7)...)
	// Five pauses fit in the drill's time. The sixth is cut short.
	if want := "first, failed, " + strings.Repeat("redelivery, failed, ", 6) + "settled"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATaskThatIsOnlyAcceptedIsNotWaitedForWithoutEnd(t *testing.T) {
	for _, script := range []Script{Scenario{}, oneTask} {
		got := deliveries(t, script, Case{}, event.ClaimAccepted)
		if want := fmt.Sprintf("first, accepted, doubt %s, settled", event.CodeTaskUnfinished); got != want {
			t.Errorf("%T: got %s, want %s", script, got, want)
		}
	}
}
