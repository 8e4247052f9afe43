package invariants

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Judge judges one run as its events arrive. It forgets each task as it
// settles. It is not safe for concurrent use.
type Judge struct {
	books
	runs     []Run
	checkers []Checker
	settlers []Settler

	doubts      []event.Doubt
	activations map[activation]bool
	called      bool
	voided      bool
	closed      bool
}

type activation struct{ name, state string }

// NewJudge starts judging a run by the built-in invariants and any extra ones.
func NewJudge(h *tape.Header, extra ...Invariant) *Judge {
	n := len(builtIn) + len(extra)
	j := &Judge{books: newBooks(h, n), runs: make([]Run, 0, n), checkers: make([]Checker, 0, n)}
	for _, list := range [][]Invariant{builtIn, extra} {
		for _, invariant := range list {
			j.enlist(invariant)
		}
	}
	return j
}

func (j *Judge) enlist(invariant Invariant) {
	slot := len(j.runs)
	j.runs = append(j.runs, Run{Header: j.header, books: &j.books, judge: j, name: invariant.Name, slot: slot})
	c := invariant.New(&j.runs[slot])
	if c == nil {
		return
	}
	j.checkers = append(j.checkers, c)
	if s, ok := c.(Settler); ok {
		j.settlers = append(j.settlers, s)
	}
}

// Observe takes the run's next event, which must not change afterwards.
func (j *Judge) Observe(e *event.Event) {
	if e.Kind == event.KindClose {
		j.closed = true
	}
	if j.voided {
		return
	}
	if lacksPayload(e) {
		j.doubt(event.Doubt{
			Code:   event.CodeTapeDamaged,
			Reason: fmt.Sprintf("event #%d is a %s with no content", e.N, e.Kind),
			Remedy: "make the tape again",
		})
		j.voided = true
		return
	}
	if !j.enter(e) {
		return
	}
	if j.isEvidence(e) {
		j.tally(e)
		for _, c := range j.checkers {
			c.Observe(e)
		}
	}
	if e.Kind == event.KindSettled && j.task != nil {
		j.settle(j.task)
	}
	j.leave(e)
}

// isEvidence reports whether no doubt has voided the event.
func (j *Judge) isEvidence(e *event.Event) bool {
	switch {
	case e.Kind == event.KindExit, e.Kind == event.KindOrphan:
		return j.process == nil || !j.process.voided
	case e.Kind == event.KindHeal, e.Kind == event.KindReport && (e.Report.Name == event.Breaker || e.Report.Name == event.KillSwitch):
		return true // these bind other tasks too
	default:
		return j.task == nil || !j.task.voided
	}
}

func (j *Judge) tally(e *event.Event) {
	switch e.Kind {
	case event.KindRequest:
		j.called = true
	case event.KindReport:
		// A fault can stop a task before its first call, and the agent then says so.
		if t := j.tasks[e.Task]; t != nil && t.troubled && e.Report.Name == event.End && e.Report.State != event.EndSucceeded {
			j.called = true
		}
		if j.activations == nil {
			j.activations = map[activation]bool{}
		}
		j.activations[activation{e.Report.Name, e.Report.State}] = true
	case event.KindDoubt:
		j.doubt(*e.Doubt)
		if e.Doubt.Voids && e.Task == "" {
			j.voided = true
		} else if e.Doubt.Voids && j.task != nil {
			j.task.void()
		}
	}
}

func (j *Judge) doubt(d event.Doubt) {
	d.Code = cmp.Or(d.Code, event.CodeOtherDoubt)
	if len(j.doubts) < maxDoubts && !slices.Contains(j.doubts, d) {
		j.doubts = append(j.doubts, d)
	}
}

func (j *Judge) settle(t *Task) {
	if !t.voided {
		for _, s := range j.settlers {
			s.Settle(t)
		}
	}
	j.forget(t)
}

// End gives the judgement. Call it once, after the last event.
func (j *Judge) End() Judgement {
	switch {
	case !j.closed:
		j.doubt(event.Doubt{
			Code:   event.CodeTapeCut,
			Reason: "the tape was cut before the run ended",
			Remedy: "run it again, and let it finish",
		})
	case j.voided:
	case !j.called:
		j.doubt(event.Doubt{
			Code:   event.CodeNoCall,
			Reason: "the agent made no call that mishap could see",
			Remedy: "check that the command runs, and name its services' variables with --via",
		})
		fallthrough
	default:
		for _, t := range slices.SortedFunc(maps.Values(j.tasks), byArrival) {
			j.settle(t)
		}
		for _, c := range j.checkers {
			c.End()
		}
	}
	return j.judgement()
}

func (j *Judge) judgement() Judgement {
	result := Judgement{Verdict: Held, Doubts: j.doubts}
	for i := range j.runs {
		run := &j.runs[i]
		result.Violations = append(result.Violations, run.found...)
		if run.exercised {
			result.Exercised = append(result.Exercised, run.name)
		}
	}
	for a := range j.activations {
		result.Activations = append(result.Activations, (&event.Report{Name: a.name, State: a.state}).Activation())
	}
	slices.Sort(result.Activations)
	if len(result.Violations) > 0 {
		result.Verdict = Violated
	} else if len(result.Doubts) > 0 {
		result.Verdict = Inconclusive
	}
	return result
}

func lacksPayload(e *event.Event) bool {
	switch e.Kind {
	case event.KindRequest:
		return e.Request == nil
	case event.KindFault:
		return e.Fault == nil
	case event.KindUpstream:
		return e.Outcome == nil
	case event.KindReply:
		return e.Reply == nil
	case event.KindPoint:
		return e.Point == nil
	case event.KindReport:
		return e.Report == nil
	case event.KindExit:
		return e.Exit == nil
	case event.KindCheck:
		return e.Check == nil
	case event.KindDoubt:
		return e.Doubt == nil
	default:
		return false
	}
}
