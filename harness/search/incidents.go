package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/tasks"
)

// maxIncidents bounds the work that one tape asks for.
const maxIncidents = 20

// An Incident is a task in which something went wrong.
type Incident struct {
	Task string
	// Tape has that task alone, after any attempts at it that crashes cut short.
	Tape *tape.Tape
	// Problem is what it broke or may have broken. It is zero if there is no more than a failed call.
	Problem result.Problem
	// Alike counts the other tasks that failed in the same way.
	Alike int
}

// Evidence is what a tape has to distill.
type Evidence struct {
	// Name is what scenarios call the tape.
	Name string
	// Incidents has one for each distinct failure, the worst first.
	Incidents []Incident
	// Tasks counts all on the tape.
	Tasks int
	// Notes say what was left out.
	Notes []string
}

// A candidate is a task that may stand for a kind of failure.
type candidate struct {
	Incident
	chain []*tasks.Task
}

func (c *candidate) mishaps() (n int) {
	for _, t := range c.chain {
		n += len(t.Failures) + len(t.Restarts)
	}
	return n
}

// ReadEvidence judges a tape, and takes the simplest task for each thing that was broken or is in doubt.
// If there is none, it takes one for each way in which calls failed. Only, if set, is the id of the one task to take.
func ReadEvidence(path, name, only string) (*Evidence, error) {
	var s Suite
	_, table, _, err := s.check(path)
	if err != nil {
		return nil, err
	}
	among := table.Tasks
	if task := table.Task(only); task != nil {
		among = task.Chain()
	}
	e := &Evidence{Name: name, Tasks: len(table.Tasks)}
	picked, troubled := table.broken(among, s.newResult("check")), table.troubled(among)
	if len(picked) == 0 {
		picked = troubled
	} else if len(troubled) > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("Tasks in which calls failed and nothing broke, such as %s, were not played. "+
			"Name one with --task to play it.", troubled[0].Task))
	}
	if len(picked) > maxIncidents {
		e.Notes = append(e.Notes, fmt.Sprintf("Only the first %d of %d distinct failures were played. "+
			"Name another, such as %s, with --task.", maxIncidents, len(picked), picked[maxIncidents].Task))
		picked = picked[:maxIncidents]
	}
	var chains [][]*tasks.Task
	for _, c := range picked {
		chains = append(chains, c.chain)
	}
	cuts, err := tasks.Cut(path, chains...)
	if err != nil {
		return nil, err
	}
	for i, c := range picked {
		c.Tape = tasks.Alone(cuts[i])
		e.Incidents = append(e.Incidents, c.Incident)
	}
	return e, nil
}

// broken has a candidate for each problem that is about an invariant. Order ranks those.
func (t *taskTable) broken(among []*tasks.Task, order *result.Result) (picked []*candidate) {
	var rows []result.Task
	for _, task := range among {
		for _, problem := range t.problems[task.ID] {
			if problem.Invariant != "" {
				rows = append(rows, result.Task{ID: task.ID, Problems: []result.Problem{problem}})
			}
		}
	}
	order.SortTasks(rows)
	kinds := map[string]*candidate{}
	for _, row := range rows {
		p := row.Problems[0]
		c := &candidate{Incident{Task: row.ID, Problem: p}, t.Task(row.ID).Chain()}
		// A doubt has no cause to tell a crash from a retry.
		kind := fmt.Sprintln(p.Verdict, p.Invariant, p.Label, p.Cause, len(t.Task(row.ID).Restarts) > 0)
		picked = offer(picked, kinds, kind, c)
	}
	return picked
}

// troubled has a candidate for each series of failures in the tasks that broke nothing.
func (t *taskTable) troubled(among []*tasks.Task) (picked []*candidate) {
	kinds := map[string]*candidate{}
	for _, task := range among {
		if task.ResumedBy != nil {
			continue
		}
		c, kind, broke := &candidate{Incident{Task: task.ID}, task.Chain()}, "", false
		for _, attempt := range c.chain {
			kind += fmt.Sprint(slices.Compact(slices.Clone(attempt.Failures)), len(attempt.Restarts))
			broke = broke || slices.ContainsFunc(t.problems[attempt.ID], func(p result.Problem) bool { return p.Invariant != "" })
		}
		if !broke && c.mishaps() > 0 {
			picked = offer(picked, kinds, kind, c)
		}
	}
	return picked
}

// offer lets a candidate stand for its kind if it shows fewer mishaps than the one that does, but some.
func offer(picked []*candidate, kinds map[string]*candidate, kind string, c *candidate) []*candidate {
	standing := kinds[kind]
	if standing == nil {
		kinds[kind] = c
		return append(picked, c)
	}
	c.Alike = standing.Alike + 1
	if n := c.mishaps(); n > 0 && n < cmp.Or(standing.mishaps(), n+1) {
		*standing = *c
	}
	standing.Alike = c.Alike
	return picked
}
