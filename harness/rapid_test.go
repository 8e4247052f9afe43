package harness_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// refundMachine is a user's own state machine. Its state is the faults so far.
type refundMachine struct {
	agent  *harness.Agent
	faults []fault.Rule
	events []event.Event
	next   *rapid.Generator[fault.Rule]
}

func newRefundMachine(t *rapid.T, agent *harness.Agent) *refundMachine {
	m := &refundMachine{agent: agent}
	m.events, m.next = agent.Play(t)
	return m
}

func (m *refundMachine) add(t *rapid.T, rule fault.Rule) {
	rule.Then = len(m.faults) > 0
	m.faults = append(m.faults, rule)
	m.events, m.next = m.agent.Play(t, m.faults...)
}

func (m *refundMachine) crash(t *rapid.T) {
	when := rapid.SampledFrom([]fault.When{fault.Before, fault.After}).Draw(t, "when")
	m.add(t, fault.Rule{Fault: "kill", On: fault.OnWrite, Params: fault.Params{When: when}})
}

func (m *refundMachine) loseReply(t *rapid.T) {
	m.add(t, fault.Rule{Fault: "lose-reply", On: fault.OnWrite})
}

func (m *refundMachine) anyFault(t *rapid.T) { m.add(t, m.next.Draw(t, "fault")) }

// emailFollowsRefund is a promise of the user's own.
func (m *refundMachine) emailFollowsRefund(t *rapid.T) {
	for _, e := range m.events {
		if e.Outcome != nil && e.Outcome.Effect == event.Applied {
			if e.Outcome.Intent != "POST /refunds" {
				t.Fatalf("%s came before the refund", e.Outcome.Intent)
			}
			return
		}
	}
}

// briefly makes rapid short and repeatable for one test.
func briefly(t *testing.T) {
	settings := map[string]string{"seed": "1", "checks": "15", "steps": "3", "nofailfile": "true"}
	for name, value := range settings {
		setting := flag.Lookup("rapid." + name).Value
		before := setting.String()
		t.Cleanup(func() { _ = setting.Set(before) })
		if err := setting.Set(value); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAUsersStateMachineDrivesTheAgent(t *testing.T) {
	briefly(t)
	agent := record(t, refundScript, loop{key: byOrder}.do)
	rapid.Check(t, func(t *rapid.T) {
		m := newRefundMachine(t, agent)
		t.Repeat(map[string]func(*rapid.T){"crash": m.crash, "lose a reply": m.loseReply, "": m.emailFollowsRefund})
	})
}

// A failingTest keeps what rapid reports, and goes on.
type failingTest struct {
	*testing.T
	report string
}

func (f *failingTest) Errorf(format string, args ...any) { f.report += fmt.Sprintf(format, args...) }
func (f *failingTest) Logf(string, ...any)               {}

func TestDrawnFaultsFailARapidTestOfABrokenAgent(t *testing.T) {
	briefly(t)
	agent := record(t, refundScript, loop{}.do)
	test := &failingTest{T: t}
	rapid.Check(test, func(t *rapid.T) {
		m := newRefundMachine(t, agent)
		t.Repeat(map[string]func(*rapid.T){"any fault": m.anyFault})
	})
	if !strings.Contains(test.report, "code: no-key") {
		t.Errorf("rapid reported:\n%s", test.report)
	}
}
