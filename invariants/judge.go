package invariants

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// A Judge judges one run as its events arrive. It forgets each task as it
// settles. It is not safe for concurrent use.
type Judge struct {
	history  *history.History
	runs     []Run
	checkers []Checker
	settlers []Settler
	storing  []StoreObserver
	settling *Task // whose end the settlers are judging
	watcher  TaskWatcher

	doubts      []event.Doubt
	activations map[activation]bool
	recovery    Recovery
	gaveUp      *Setback
	called      bool
	voided      bool
	closed      bool
}

type activation struct{ name, state string }

// NewJudge starts judging a run by the built-in invariants and any extra ones.
func NewJudge(h *tape.Header, extra ...Invariant) *Judge {
	n := len(builtIn) + len(extra)
	j := &Judge{history: history.New(h), runs: make([]Run, 0, n), checkers: make([]Checker, 0, n)}
	for _, list := range [][]Invariant{builtIn, extra} {
		for _, invariant := range list {
			j.add(invariant)
		}
	}
	return j
}

func (j *Judge) add(invariant Invariant) {
	j.runs = append(j.runs, Run{History: j.history, judge: j, name: invariant.Name, slot: j.history.NewSlot()})
	c := invariant.New(&j.runs[len(j.runs)-1])
	if c == nil {
		return
	}
	j.checkers = append(j.checkers, c)
	if s, ok := c.(Settler); ok {
		j.settlers = append(j.settlers, s)
	}
	if s, ok := c.(StoreObserver); ok {
		j.storing = append(j.storing, s)
	}
}

// History returns the history that is judged, for others to watch.
func (j *Judge) History() *history.History { return j.history }

// A TaskWatcher is told of each violation and doubt that is about a task. A
// [Judgement] has only the first few of those that are alike.
type TaskWatcher interface {
	Violated(task string, v Violation)
	// Doubted names the invariant that is in doubt, if it is one.
	Doubted(task, invariant string, d event.Doubt)
}

// WatchTasks sets the judge's watcher.
func (j *Judge) WatchTasks(w TaskWatcher) { j.watcher = w }

// taskAtHand names the task that is being judged, or is empty.
func (j *Judge) taskAtHand() string {
	if t := cmp.Or(j.settling, j.history.Current.Task); t != nil {
		return t.Name
	}
	return ""
}

// HasFound reports whether the events so far show a violation with a code.
func (j *Judge) HasFound(code event.Code) bool {
	return slices.ContainsFunc(j.runs, func(r Run) bool {
		return slices.ContainsFunc(r.found, func(v Violation) bool { return v.Code == code })
	})
}

// Observe takes the run's next event, which must not change afterwards.
func (j *Judge) Observe(e *event.Event) {
	j.closed = j.closed || e.Kind == event.KindClose
	counts := j.history.Add(e)
	if j.voided {
		return
	}
	if _, whole := e.Payload(); !whole {
		j.doubt(event.Doubt{
			Code:   event.CodeTapeDamaged,
			Reason: fmt.Sprintf("event #%d is a %s with no content", e.N, e.Kind),
			Remedy: "make the tape again",
		})
		j.voided = true
	}
	if !counts && !j.voided {
		for _, s := range j.storing {
			s.ObserveStore(e)
		}
	}
	if !counts || !j.isEvidence(e) {
		return
	}
	j.tally(e)
	for _, c := range j.checkers {
		c.Observe(e)
	}
	if t := j.history.Current.Task; e.Kind == event.KindSettled && t != nil {
		j.settle(t)
	}
}

// isEvidence reports whether no doubt has voided the event.
func (j *Judge) isEvidence(e *event.Event) bool {
	current := &j.history.Current
	switch {
	case e.Kind == event.KindExit, e.Kind == event.KindOrphan:
		return current.Process == nil || !current.Process.Voided
	case e.Kind == event.KindHeal:
		return true
	case e.Kind == event.KindReport && (e.Report.Name == event.Breaker || e.Report.Name == event.KillSwitch):
		return true // these bind other tasks too
	case current.Task != nil && current.Task.Job.Recovery && (e.Task != "" || current.Call != nil):
		return false // a try may rightly go on from what the agent kept of an earlier task
	default:
		return current.Task == nil || current.Task.Voided == nil || current.Task.Voided == e
	}
}

func (j *Judge) tally(e *event.Event) {
	switch e.Kind {
	case event.KindRequest:
		j.called = true
	case event.KindFault: // without its database, an agent may get no further
		j.called = j.called || e.Start != 0 && e.Call == 0
	case event.KindReport:
		// A fault can stop a task before its first call, and the agent then says so.
		t := j.history.Task(e.Task)
		if t != nil && t.Troubled && e.Report.Name == event.End && e.Report.State != event.EndSucceeded {
			j.called = true
		}
		if j.activations == nil {
			j.activations = map[activation]bool{}
		}
		j.activations[activation{e.Report.Name, e.Report.State}] = true
	case event.KindDoubt:
		j.doubt(*e.Doubt)
		j.voided = e.Doubt.Voids && e.Task == ""
	}
}

func (j *Judge) doubt(d event.Doubt) { j.doubtAbout("", d) }

func (j *Judge) doubtAbout(invariant string, d event.Doubt) {
	d.Code = cmp.Or(d.Code, event.CodeOtherDoubt)
	if task := j.taskAtHand(); j.watcher != nil && task != "" {
		j.watcher.Doubted(task, invariant, d)
	}
	if len(j.doubts) < maxDoubts && !slices.Contains(j.doubts, d) {
		j.doubts = append(j.doubts, d)
	}
}

func (j *Judge) settle(t *Task) {
	if t.Voided == nil && !t.Job.Recovery {
		j.settling = t
		for _, s := range j.settlers {
			s.Settle(t)
		}
		j.settling = nil
		j.noteGivingUp(t)
		if guess := t.GuessedTurn(); guess != nil {
			j.doubt(*guess)
		}
	}
}

func (j *Judge) noteGivingUp(t *Task) {
	h := j.history
	if f := h.LoneFault(); f != nil && f.Passing && h.Faults.Hit != nil && len(h.Header.Rules.Survives) == 0 && t.GaveUp() {
		j.gaveUp = &Setback{Fault: f.Name, Call: h.Faults.Hit.Label()}
	}
}

// guessBehind returns the guess that a violation rests on, or nil.
func (j *Judge) guessBehind(v Violation) *event.Doubt {
	if j.settling != nil {
		return cmp.Or(j.settling.GuessAbout(v.Subject), j.settling.GuessBehind(v.Events), j.settling.GuessBehindMissing())
	}
	if t := cmp.Or(j.history.Task(v.Task), j.history.Current.Task); t != nil {
		return cmp.Or(t.GuessAbout(v.Subject), t.GuessBehind(v.Events))
	}
	return nil
}

// End gives the judgement. Call it once, after the last event.
func (j *Judge) End() Judgement {
	switch {
	case !j.closed:
		j.watcher = nil // the cut is no fault of the last task's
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
		for _, t := range j.history.Tasks() {
			j.settle(t)
		}
		for _, c := range j.checkers {
			c.End()
		}
	}
	return j.judgement()
}

func (j *Judge) judgement() Judgement {
	result := Judgement{Verdict: Held, Doubts: j.doubts, Recovery: j.recovery, GaveUp: j.gaveUp}
	for i := range j.runs {
		run := &j.runs[i]
		result.Violations = append(result.Violations, run.found...)
		if len(run.found) > 0 || run.exercised && !run.doubted {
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
