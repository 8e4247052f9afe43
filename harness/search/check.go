package search

import (
	"context"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// Check judges tapes as they stand, each as a stream. It runs nothing.
func (s *Suite) Check(paths []string) (*reports.Result, error) {
	j := s.newJob("check")
	j.unconfirmed = true
	for i, path := range paths {
		p, table, unseen, err := s.check(path)
		if err != nil {
			return nil, err
		}
		p.order = int64(i)
		if n := len(table.Tasks); n > 1 {
			j.result.Tasks, j.result.TaskCount = append(j.result.Tasks, table.rows(path)...), j.result.TaskCount+n
		}
		j.result.DoubtCase(p.Name, unseen...)
		if err := j.count(p); err != nil {
			return nil, err
		}
	}
	return j.finish(context.Background())
}

func (s *Suite) check(path string) (p *played, table *taskTable, unseen []event.Doubt, err error) {
	reader, err := tape.Open(path)
	if err != nil {
		return nil, nil, nil, err
	}
	defer reader.Close()
	header := reader.Header()
	// The scenario lists the faults that fired, so the verdict does not need those that only its author has.
	shown := &scenarios.Scenario{ID: "recorded", Title: "the tape as it stands"}
	if scenario, err := scenarios.Parse(path, header.Scenario, s.Faults...); err == nil {
		shown.ID, shown.Title = scenario.ID, scenario.Title
	} else if drill, err := scenarios.ParseDrill(path, header.Drill, s.Faults...); err == nil {
		shown.ID, shown.Title = drill.ID, drill.Title
	}
	p = &played{trial: trial{Case: &runner.Case{Name: header.Case}, scenario: shown}, written: path}
	judge := invariants.NewJudge(header, s.Invariants...)
	table = newTaskTable(header)
	judge.WatchTasks(table)
	touched := false
	for e, err := range reader.All() {
		if err != nil {
			return nil, nil, nil, err
		}
		table.Observe(e)
		judge.Observe(e)
		touched = touched || e.Touch != nil && e.Touch.Act != event.Run
		p.firings.observe(e)
		if e.Fault != nil && !slices.Contains(shown.Names(), e.Fault.Name) {
			shown.Faults = append(shown.Faults, fault.Rule{Fault: e.Fault.Name})
		}
	}
	p.judgement = judge.End()
	table.end(&p.judgement)
	if len(header.Drill) > 0 {
		p.choice = "" // what the model did in some of many tasks says nothing of a finding in another
	}
	s.doubtIfUntested(&p.judgement, header)
	unseen, err = unseenOn(path, header, touched)
	return p, table, unseen, err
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
		doubt.Reason += "\n" + strings.Join(standins.Lacking(header), "\n")
		doubt.Remedy = "If a tool failed in that run, mishap distill makes a scenario of it. " +
			"To judge the effects themselves, " +
			"import a file that has the tools' requests, such as a HAR file."
	}
	judgement.Verdict = invariants.Inconclusive
	judgement.Doubts = []event.Doubt{doubt}
}
