package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

// recordedAgent is a tool loop that refunds an order with no idempotency key.
func recordedAgent() (agent *harness.Agent, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	agent = &harness.Agent{Tape: filepath.Join(dir, "refund.tape"), Do: loop{}.do}
	if err := agent.Record(context.Background(), &services{script: refundScript}); err != nil {
		log.Fatal(err)
	}
	return agent, func() { _ = os.RemoveAll(dir) }
}

func printFindings(agent *harness.Agent, scenario string) {
	suite := must(agent.Suite())
	list := []*scenarios.Scenario{must(scenarios.Parse("example", []byte(scenario), suite.Faults...))}
	for _, finding := range must(suite.Run(context.Background(), list)).Ungrouped() {
		fmt.Printf("%s: %s (%s)\n", finding.Invariant, finding.Message, finding.When)
	}
}

// In a test, agent.Run(t), agent.Sweep(t, 1) or agent.Explore(t, options) does
// all of this, and fails a subtest for each finding.
func ExampleAgent() {
	agent, remove := recordedAgent()
	defer remove()

	printFindings(agent, "{id: S500, faults: [{fault: lose-reply, on: write}]}")
	// Output:
	// effect-once: POST /refunds took effect twice; the recording has it once (if the model retries)
	// effect-once: POST /emails took effect twice; the recording has it once (if the model retries)
}

// noTeapots is an invariant: a fold over the events of a run.
type noTeapots struct{ *invariants.Run }

func (noTeapots) End() {}

func (n noTeapots) Observe(e *event.Event) {
	if e.Kind != event.KindReply {
		return
	}
	if n.Exercise(); e.Reply.Status == 418 {
		n.Violate(invariants.Violation{Message: "the agent was served by a teapot", Events: []int{e.Call, e.N}})
	}
}

func ExampleAgent_extended() {
	agent, remove := recordedAgent()
	defer remove()

	agent.Faults = []*fault.Fault{{
		Name: "teapot", On: []fault.Role{fault.OnTool},
		Apply: func(h *fault.Hit) *event.Reply {
			h.Fire("the agent saw a 418")
			return &event.Reply{Status: 418, End: event.Whole}
		},
	}}
	agent.Invariants = []invariants.Invariant{{
		Name: "no-teapots", New: func(run *invariants.Run) invariants.Checker { return noTeapots{run} },
	}}
	printFindings(agent, "{id: S500, faults: [{fault: teapot}]}")
	// Output:
	// no-teapots: the agent was served by a teapot (always)
}
