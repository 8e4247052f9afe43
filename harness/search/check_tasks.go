package search

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/tasks"
)

const effectOnce = "effect-once"

// A taskTable holds what each task of a tape broke, or may have broken.
type taskTable struct {
	*tasks.Index
	problems map[string][]result.Problem
}

func newTaskTable(header *tape.Header) *taskTable {
	return &taskTable{Index: tasks.NewIndex(header), problems: map[string][]result.Problem{}}
}

func (t *taskTable) Violated(task string, v invariants.Violation) {
	t.add(task, result.Problem{
		Verdict: invariants.Violated, Invariant: v.Invariant, Label: result.Label{Code: v.Code, Subject: v.Subject},
		Cause: v.Cause, Message: v.Message, Events: v.Events,
	})
}

func (t *taskTable) Doubted(task, invariant string, d event.Doubt) {
	headline, _, _ := strings.Cut(d.Reason, "\n")
	t.add(task, result.Problem{
		Verdict: invariants.Inconclusive, Invariant: invariant, Label: result.Label{Code: d.Code, Subject: d.Subject},
		Message: headline,
	})
}

func (t *taskTable) add(task string, problem result.Problem) {
	if !slices.ContainsFunc(t.problems[task], problem.Same) {
		t.problems[task] = append(t.problems[task], problem)
	}
}

// end adds a doubt for each repeat of a write that only shows beside other tasks, which no invariant sees.
func (t *taskTable) end(judgement *invariants.Judgement) {
	t.End()
	for _, task := range t.Tasks {
		for _, name := range task.Redone {
			t.doubtRepeat(judgement, task, event.Doubt{
				Code: event.CodeRedoneAfterCrash, Subject: name,
				Reason: name + " may have taken effect twice: a task stopped midway, " +
					"and what looks like its restart made that write again",
				Remedy: "mishap distill settles it, by killing the agent at that place.",
			})
		}
		for _, name := range task.Repeated {
			t.doubtRepeat(judgement, task, event.Doubt{
				Code: event.CodeMaybeTwice, Subject: name,
				Reason: name + " may have taken effect twice: one tool call made it again, where most make it once",
				Remedy: "The trace shows no failure there. mishap distill searches for one that has the agent repeat it.",
			})
		}
	}
}

func (t *taskTable) doubtRepeat(judgement *invariants.Judgement, task *tasks.Task, doubt event.Doubt) {
	known := func(p result.Problem) bool { return p.Invariant == effectOnce && p.Subject == doubt.Subject }
	if slices.ContainsFunc(t.problems[task.ID], known) {
		return
	}
	t.Doubted(task.ID, effectOnce, doubt)
	if !slices.Contains(judgement.Doubts, doubt) {
		judgement.Doubts = append(judgement.Doubts, doubt)
	}
	if judgement.Verdict != invariants.Violated {
		judgement.Verdict = invariants.Inconclusive
		judgement.Exercised = slices.DeleteFunc(judgement.Exercised, func(name string) bool { return name == effectOnce })
	}
}

func (t *taskTable) rows(path string) (rows []result.Task) {
	for _, task := range t.Tasks {
		if problems := t.problems[task.ID]; len(problems) > 0 {
			rows = append(rows, result.Task{Tape: path, ID: task.ID, About: task.About, Problems: problems})
		}
	}
	return rows
}
