package flight

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/tasks"
)

// maxDoubtsSaid bounds the log, and the memory of what is in it.
const maxDoubtsSaid = 100

// untested is the verdict on a task in which nothing went wrong that an invariant could have been broken over.
const untested = "not-exercised"

// A brokenTask is the whole tape of a task that broke an invariant.
type brokenTask struct {
	events     []event.Event
	violations []invariants.Violation
	began      time.Time
	size       int64
}

// finding is the same for tasks that show one bug.
func (b *brokenTask) finding() string {
	v, hash := b.violations[0], fnv.New32a()
	fmt.Fprintln(hash, v.Code, v.Subject, v.Cause)
	return fmt.Sprintf("%s-%04x", v.Invariant, hash.Sum32()>>16)
}

// digest is the same when a task is found a second time, on a tape that a kill has cut.
func (b *brokenTask) digest() string {
	hash := fnv.New64a()
	for _, e := range b.events {
		if e.Request != nil {
			fmt.Fprintln(hash, e.Task, e.Request.URL, string(e.Request.Body))
		} else if e.Reply != nil {
			fmt.Fprintln(hash, e.Reply.Header)
		}
	}
	return fmt.Sprintf("%012x", hash.Sum64()>>16)
}

// A judge gives each task the verdict that `mishap check` gives a tape of that task alone.
type judge struct {
	header  tape.Header
	figures *figures
	say     func(string, ...any)
	said    [][2]string // the codes and subjects of doubts
}

// settle counts a task's verdict, and returns the task if it broke an invariant.
func (j *judge) settle(events []*event.Event) *brokenTask {
	if !slices.ContainsFunc(events, func(e *event.Event) bool {
		return e.Doubt != nil || e.Request != nil && e.Request.Peer.InPlan() && e.Request.Class != event.Listen
	}) {
		return nil // telemetry
	}
	judgement, broken := judgeAlone(&j.header, events)
	verdict := string(judgement.Verdict)
	if judgement.Verdict == invariants.Held && !slices.ContainsFunc(judgement.Exercised, isTest) {
		verdict = untested
	}
	j.figures.judged(verdict, judgement.Violations)
	for _, d := range judgement.Doubts {
		if d.Code == event.CodeNoCall {
			continue // it had one that could not be carried, and another doubt says so
		}
		j.figures.doubts.WithLabelValues(string(d.Code)).Inc()
		if kind := [2]string{string(d.Code), d.Subject}; len(j.said) < maxDoubtsSaid && !slices.Contains(j.said, kind) {
			j.said = append(j.said, kind)
			j.say("%s: %s\n%s", events[0].Task, d.Reason, d.Remedy)
		}
	}
	return broken
}

func (f *figures) judged(verdict string, violations []invariants.Violation) {
	f.tasks.WithLabelValues(verdict).Inc()
	for _, v := range violations {
		f.violations.WithLabelValues(v.Invariant, string(v.Code)).Inc()
	}
}

func isTest(name string) bool {
	return slices.ContainsFunc(invariants.All(), func(i invariants.Invariant) bool { return i.Name == name && !i.Routine })
}

func judgeAlone(header *tape.Header, events []*event.Event) (invariants.Judgement, *brokenTask) {
	numbers, size := tasks.NewNumbering(), int64(0)
	alone := make([]event.Event, 0, len(events)+2)
	for _, e := range events {
		numbers.Take(e, events[0].At, func(e event.Event) { alone = append(alone, e) })
		size += weight(e)
	}
	alone = append(alone, numbers.Next(event.Event{Kind: event.KindClose}))
	judge := invariants.NewJudge(header)
	for i := range alone {
		judge.Observe(&alone[i])
	}
	judgement := judge.End()
	if len(judgement.Violations) == 0 {
		return judgement, nil
	}
	return judgement, &brokenTask{events: alone, violations: judgement.Violations, size: size}
}
