package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/project"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/tasks"
)

func distillCommand() *cobra.Command {
	var t targetFlags
	var o outputFlags
	var task taskFlag
	cmd := &cobra.Command{
		Use:   "distill TAPE [TARGET] [-- CMD...]",
		Short: "Turn a tape's failures into numbered scenarios",
		Long: `Pick the tasks of a tape that broke an invariant or are in doubt, one for each distinct
failure. Play their failed calls and crashes on the agent, cut those down to the ones
that it takes, and save each as a scenario that mishap run then plays.
If one does not happen again, search near it: other places, and one more fault.
With no other recording, the stand-ins are made from the incident's own tape.
It exits 1 when it has reproduced a violation.
` + targetHelp,
		Example: "  mishap distill night.tape\n  mishap distill night.tape --task B7137 -- node agent.mjs",
		Args:    takes("one tape", 1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			own, agent := splitArgs(cmd, args)
			evidence, err := readEvidence(cmd, own[0], &task)
			if err != nil {
				return err
			}
			if err := t.load(cmd, agent); err != nil {
				return err
			}
			cases := t.project.UncheckedCases
			if t.reference {
				cases = t.cases
			} else if len(t.project.Recordings()) == 0 {
				if err := t.recordFrom(cmd, own[0], evidence); err != nil {
					return err
				}
			}
			return o.perform(cmd, &t, cases, own, func(ctx context.Context, suite *search.Suite) (*reports.Result, error) {
				return suite.Distill(ctx, evidence, t.file.Scenarios)
			})
		},
	}
	task.register(cmd)
	t.registerSearch(cmd)
	o.register(cmd)
	return cmd
}

func readEvidence(cmd *cobra.Command, path string, task *taskFlag) (*search.Evidence, error) {
	picked, err := task.find(cmd, path)
	if err != nil {
		return nil, err
	}
	only, what := "", path
	if picked != nil {
		only, what = picked.ID, fmt.Sprintf("task %s of %s", picked.ID, path)
	}
	evidence, err := search.ReadEvidence(path, project.CaseName(path), only)
	if err == nil && len(evidence.Incidents) == 0 {
		err = fmt.Errorf("%s broke nothing, and has no failed call or crash to make a fault of; "+
			"`mishap show` prints what it holds", what)
	}
	return evidence, err
}

// recordFrom makes the worst incident the recording. If it is one task of many, it gets a file beside their tape.
func (t *targetFlags) recordFrom(cmd *cobra.Command, path string, evidence *search.Evidence) error {
	worst := evidence.Incidents[0]
	if slices.ContainsFunc(worst.Tape.Events, func(e event.Event) bool { return e.Request != nil && e.Request.IsTraced() }) {
		return fmt.Errorf("%s is a trace, which lacks what the tools were sent and what they answered. Record one good "+
			"run with `mishap record -- CMD...`, about any order or customer, and distill it again", path)
	}
	if len(t.project.Command)+len(t.file.Command) == 0 {
		return usageError(cmd, "there is no agent to play %s on; record it first, or give its command after --", path)
	}
	if evidence.Tasks > 1 && worst.Tape.Header.Source != tape.Played {
		id := strings.FieldsFunc(worst.Task, func(c rune) bool { return !unicode.In(c, unicode.L, unicode.N) })
		path = filepath.Join(filepath.Dir(path), fmt.Sprintf("%s-%.40s.tape", evidence.Name, strings.Join(id, "-")))
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			if err := tape.WriteFile(path, tasks.Only(worst.Tape, worst.Task)); err != nil {
				return trouble(err)
			}
		}
	}
	t.project.Tapes = []string{path}
	line := withCommand([]string{"run", "--tape", path}, t.project.Shown(t.project.Command))
	evidence.Notes = append(evidence.Notes, "With no recording, the stand-ins came from "+path+". Keep it for: "+self(line...))
	return nil
}
