package harness

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// Check judges tapes as they stand, each as a stream. It runs nothing.
func (s *Suite) Check(paths []string) (*reports.Result, error) {
	began := time.Now()
	result := s.newResult("check")
	for i, path := range paths {
		run, unseen, err := s.check(path)
		if err != nil {
			return nil, err
		}
		run.Order = int64(i)
		result.DoubtCase(run.Case, unseen...)
		result.Add(run)
	}
	for i := range result.Violations {
		if f := &result.Violations[i]; s.Repro != nil {
			f.Repro = s.Repro(nil, f.Tape)
		}
	}
	result.Finish(s.Accept, time.Since(began))
	return result, nil
}

func (s *Suite) check(path string) (run result.Run, unseen []event.Doubt, err error) {
	run = result.Run{Tape: path, Scenario: "recorded", Title: "the tape as it stands", Faults: []string{}}
	reader, err := tape.Open(path)
	if err != nil {
		return run, nil, err
	}
	defer reader.Close()
	header := reader.Header()
	run.Case = header.Case
	// The verdict does not depend on the scenario, which may name faults that only its author has.
	if scenario, err := scenarios.Parse(path, header.Scenario, s.Faults...); err == nil {
		run.Scenario, run.Title = scenario.ID, scenario.Title
	} else if drill, err := scenarios.ParseDrill(path, header.Drill, s.Faults...); err == nil {
		run.Scenario, run.Title = drill.ID, drill.Title
	}
	judge := invariants.NewJudge(header, s.Invariants...)
	touched := false
	for {
		e, err := reader.Next()
		if errors.Is(err, io.EOF) {
			run.Judgement = judge.End()
			s.doubtIfUntested(&run.Judgement, header)
			unseen, err = unseenOn(path, header, touched)
			return run, unseen, err
		} else if err != nil {
			return run, nil, err
		}
		judge.Observe(e)
		touched = touched || e.Touch != nil && e.Touch.Act != event.Run
		switch {
		case e.Fault != nil && !slices.Contains(run.Faults, e.Fault.Name):
			run.Faults, run.Step = append(run.Faults, e.Fault.Name), cmp.Or(run.Step, e.Fault.Step)
		case e.Outcome != nil && run.Model != event.Retries:
			run.Model = cmp.Or(e.Outcome.Choice, run.Model)
		}
	}
}

// doubtIfUntested keeps a tape from passing for want of anything to judge.
func (s *Suite) doubtIfUntested(judgement *invariants.Judgement, header *tape.Header) {
	tested := func(invariant invariants.Invariant) bool {
		return !invariant.Routine && slices.Contains(judgement.Exercised, invariant.Name)
	}
	if judgement.Verdict != invariants.Held || slices.ContainsFunc(append(invariants.All(), s.Invariants...), tested) {
		return
	}
	doubt := event.Doubt{
		Code:   event.CodeNothingExercised,
		Reason: "nothing on the tape put an invariant to the test",
		Remedy: "It shows no failed call, repeated write or restart. To test its agent under faults, " +
			"use mishap run --tape TAPE -- CMD.",
	}
	if len(header.Lacks) > 0 {
		doubt.Reason += "\n" + strings.Join(lacking(header), "\n")
		doubt.Remedy = "If a tool failed in that run, mishap distill makes a scenario of it. " +
			"To judge the effects themselves, " +
			"import a file that has the tools' requests, such as a HAR file."
	}
	judgement.Verdict, judgement.Doubts = invariants.Inconclusive, []event.Doubt{doubt}
}
