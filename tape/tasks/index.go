// Package tasks finds its way around a tape of many tasks: what each is about, which was begun
// again after a crash, and which one a user means. It cuts them out as tapes of their own.
package tasks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// maxAbout is how many characters of a task's first message are kept.
const maxAbout = 120

// A Task is the little that an index keeps of one.
type Task struct {
	ID string
	// About is the start of what its user asked for or, with no model call, the name of its first call.
	About string
	// Failures says how each of its failed calls ended.
	Failures []Failure
	// Restarts holds the number of its first request after each crash.
	Restarts []int
	// Resumes is the task that a crash cut short and that this one began again, and ResumedBy the reverse.
	Resumes, ResumedBy *Task
	// Redone names the writes that it made again after a crash, with no key to show that they were repeats.
	Redone []string
	// Repeated names the writes that one of its tool calls made again for no reason that a trace shows.
	Repeated []string

	first, last int // its requests' numbers
	progress
}

// A Failure is a call that failed.
type Failure struct {
	Name   string
	Status int
	End    event.Ending
}

// Chain lists all attempts at the task's work, from the first. There are several if crashes cut some short.
func (t *Task) Chain() (chain []*Task) {
	for t.Resumes != nil {
		t = t.Resumes
	}
	for ; t != nil; t = t.ResumedBy {
		chain = append(chain, t)
	}
	return chain
}

// An Index sums up a tape's tasks as its events go by.
type Index struct {
	// Tasks are in the order of their arrival. Tries, which only probe an agent's recovery, are left out.
	Tasks []*Task

	byID    map[string]*Task
	open    map[int]*call
	crashes crashes
}

type call struct {
	task    *Task
	request *event.Request
	model   *wire.Request
}

// NewIndex starts the index of a tape.
func NewIndex(header *tape.Header) *Index {
	return &Index{byID: map[string]*Task{}, open: map[int]*call{}, crashes: newCrashes(header)}
}

// Task returns the task with an id, or nil.
func (x *Index) Task(id string) *Task { return x.byID[id] }

// Observe takes the tape's next event.
func (x *Index) Observe(e *event.Event) {
	t, known := x.byID[e.Task]
	if !known && e.Task != "" {
		if e.Job == nil || !e.Job.Recovery {
			t = &Task{ID: e.Task}
			x.Tasks = append(x.Tasks, t)
		}
		x.byID[e.Task] = t
	}
	switch c := x.open[e.Call]; {
	case t != nil && e.Request != nil && e.Request.Class != event.Listen && e.Request.Peer != event.Telemetry:
		x.request(t, e)
	case t != nil && e.Delivery != nil && e.Delivery.Cause == event.Restart:
		t.restarted = t.first != 0
	case c != nil && e.Outcome != nil:
		x.crashes.landed(c, e.Outcome)
	case c != nil && e.Reply != nil:
		delete(x.open, e.Call)
		if e.Reply.Failed {
			c.task.Failures = append(c.task.Failures, Failure{c.request.Name, e.Reply.Status, e.Reply.End})
		}
		x.crashes.replied(c, e.Reply)
	}
}

func (x *Index) request(t *Task, e *event.Event) {
	c := &call{task: t, request: e.Request}
	if e.Request.Peer == event.Model && (t.opening == 0 || x.crashes.inferred) {
		c.model, _ = wire.Recognize(e.Request.URL, e.Request.Body)
	}
	if c.model != nil && t.opening == 0 {
		t.About, t.opening = startOf(cmp.Or(c.model.LastMessage(), c.model.UserText())), hash(c.model.UserText())
	}
	t.About = cmp.Or(t.About, e.Request.Name)
	x.crashes.requested(c, e)
	t.first, t.last = cmp.Or(t.first, e.N), e.N
	x.open[e.N] = c
}

// End compares the tasks with each other. Call it after the last event.
func (x *Index) End() {
	x.crashes.link(x.Tasks)
	findRepeats(x.Tasks)
}

// Restarts lists the numbers of the first requests after crashes, on the whole tape.
func (x *Index) Restarts() (numbers []int) {
	for _, t := range x.Tasks {
		numbers = append(numbers, t.Restarts...)
	}
	slices.Sort(numbers)
	return numbers
}

func startOf(text string) string {
	var start []rune
	for word := range strings.FieldsSeq(text) {
		if start = append(append(start, ' '), []rune(word)...); len(start) > maxAbout {
			return string(start[1:maxAbout]) + "…"
		}
	}
	return strings.TrimSpace(string(start))
}

// scan shows each event of a tape to the observer that begin returns.
func scan(path string, begin func(*tape.Header) func(*event.Event)) error {
	reader, err := tape.Open(path)
	if err != nil {
		return err
	}
	defer reader.Close()
	observe := begin(reader.Header())
	for e, err := range reader.All() {
		if err != nil {
			return err
		}
		observe(e)
	}
	return nil
}
