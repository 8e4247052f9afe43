package runner

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/issuer"
	"github.com/mishap-dev/mishap/tape/words"
)

// firstNeighbour numbers the conversations that are held beside a task, apart from the tries that follow it.
const firstNeighbour = 9_000_000

// overlaps reports whether the scenario holds a second conversation.
func (s Scenario) overlaps() bool {
	return slices.ContainsFunc(s.Faults, func(f fault.Placed) bool { return slices.Contains(f.Kind.Moves, event.Overlap) })
}

// HasNeighbours reports whether a second conversation can be held beside the task.
func (r *Run) HasNeighbours() bool { return r.of.Neighbours != nil }

// Limits are those that the agent is held to.
func (r *Run) Limits() tape.Limits { return r.of.Header.Rules.Limits }

// Go does some of a delivery's work beside it. The goroutine holds the clock, and the run waits for it.
func (r *Run) Go(work func()) { r.pending.Go(work) }

// Interrupt holds a second conversation itself, and leaves the caller's other moves to the target.
func (p *process) Interrupt(moves []event.Move, hold func(dealtWith func() bool)) {
	r := p.run
	target, ok := r.target.(Interruptible)
	n := r.extraStarts.Add(1)
	if !ok || n > maxExtraStarts {
		return
	}
	dealtWith := target.Interrupt(moves)
	if !slices.Contains(moves, event.Overlap) || r.open.count() > 1 {
		hold(dealtWith)
		return
	}
	// Only a renamed copy that has succeeded by itself shows that the service takes the task's name from its caller.
	beside := &event.Neighbour{Ambiguous: len(r.of.Copiers) == 0 || r.admitter != r.of.Copiers[0]}
	task := Task{ID: fmt.Sprintf(taskFormat, firstNeighbour+n), Job: event.Job{Recovery: true, Beside: beside}}
	open := r.arrive(&task, 0, r.of.Neighbours)
	if open == nil {
		return
	}
	open.alone.Store(true)
	defer open.alone.Store(false)
	r.Go(func() {
		r.deliver(event.First, []Task{task})
		r.settleOrDefer(open)
	})
	hold(func() bool { return r.open.get(task.ID) == nil || dealtWith() })
}

// eitherOf tells whether a call is a second conversation's or its neighbour's. It is called with the tasks locked.
func (o *openTasks) eitherOf(second *openTask, text string) string {
	beside := second.Job.Beside
	if o.byID[second.ID] == nil {
		return beside.Task
	}
	own := words.Mentions(text, beside.Own) ||
		slices.ContainsFunc(second.issued, func(id string) bool { return issuer.Names(text, id) })
	theirs := words.Mentions(text, beside.Theirs) && (!beside.Ambiguous || !own && !second.alone.Load())
	if own && !theirs || own == theirs && second.alone.Load() {
		return second.ID
	}
	return beside.Task
}
