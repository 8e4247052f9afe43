package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/project"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
)

func distillCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	cmd := &cobra.Command{
		Use:   "distill TAPE [TARGET] [-- CMD...]",
		Short: "Turn a tape's failures into a numbered scenario",
		Long: `Place the failures of an incident's tape on the agent, cut them down to those that
still break an invariant, and save them as a scenario that mishap run then plays.
With no other recording, the stand-ins are made from the incident's own tape.
It exits 1 when it has reproduced a violation.
` + targetHelp,
		Example: "  mishap distill night.tape -- node agent.mjs",
		Args:    takes("one tape", 1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			own, agent := splitArgs(cmd, args)
			incident, err := tape.ReadFile(own[0])
			if err != nil {
				return err
			}
			if err := t.load(cmd, agent); err != nil {
				return err
			}
			if !t.reference && len(t.project.Recordings()) == 0 {
				t.project.Tapes = own
			}
			scenario := &scenarios.Scenario{
				Version: scenarios.Version, ID: "incident", Title: "the failures of " + project.CaseName(own[0]),
				Faults: scenarios.FromFailures(incident.Events, !t.reference),
			}
			if len(scenario.Faults) == 0 {
				return fmt.Errorf("%s has no failed call to make a fault of; `mishap show` prints what it holds", own[0])
			}
			cases := t.project.UncheckedCases
			if t.reference {
				cases = t.cases
			}
			return o.perform(cmd, &t, cases, own, func(ctx context.Context, suite *search.Suite) (*reports.Result, error) {
				return suite.Distill(ctx, scenario, t.file.Scenarios)
			})
		},
	}
	t.registerSearch(cmd)
	o.register(cmd)
	return cmd
}
