package invariants

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// writeAhead requires a ledger report before each write.
//
// It does not check that the ledger is as durable as it says, an idempotent
// call that is never entered, or a start whose predecessor was stopped between
// a ledger write and its report.
var writeAhead = Invariant{
	Name:    "write-ahead",
	Promise: "the intent is in the ledger before the effect is sent",
	Needs:   "a write, and ledger events",
	New:     func(r *Run) Checker { return ahead{r} },
}

type ahead struct{ *Run }

type ledger struct {
	early []*Call // sent with no entry
	// unreported lists the starts that have begun a ledger write and not reported it.
	unreported []int
}

func (a ahead) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindPoint && e.Point.Site == event.LedgerWrite && a.Current.Task != nil:
		if l := Note[ledger](a.Run, a.Current.Task); !slices.Contains(l.unreported, e.Start) {
			l.unreported = append(l.unreported, e.Start)
		}
	case a.Reported(e, event.Ledger) != nil:
		a.entered(e)
	case e.Kind == event.KindRequest && e.Request.Writes():
		l := Note[ledger](a.Run, a.Current.Task)
		covers := func(entry *event.Report) bool { return history.Covers(entry, e.Request) }
		switch {
		case slices.ContainsFunc(a.Current.Task.Ledger, covers):
			a.Exercise()
		case !a.HasLedger && len(l.early) >= history.MaxIdleEffects: // enough to blame, should a ledger ever show
		case !slices.ContainsFunc(l.unreported, func(start int) bool { return start != e.Start }):
			l.early = append(l.early, a.Current.Call)
		}
	}
}

func (a ahead) entered(e *event.Event) {
	l := Note[ledger](a.Run, a.Current.Task)
	l.unreported = slices.DeleteFunc(l.unreported, func(start int) bool { return start == e.Start })
	l.early = slices.DeleteFunc(l.early, func(c *Call) bool {
		if !history.Covers(e.Report, c.Request) {
			return false
		}
		a.violate(c, event.CodeLedgerLate, "entered-late", " was sent before its intent was in the ledger", e.N)
		return true
	})
}

func (a ahead) Settle(t *Task) {
	if !a.HasLedger && !slices.Contains(a.Header.Rules.Mechanisms, event.Ledger+"."+event.LedgerPending) {
		return
	}
	for _, c := range Note[ledger](a.Run, t).early {
		if c.Request.Class == event.Write {
			a.violate(c, event.CodeLedgerMissing, "never-entered", " was sent, and its intent is not in the ledger", 0)
		}
	}
}

func (a ahead) violate(c *Call, code event.Code, cause, what string, entry int) {
	a.Blame(c, Violation{
		Code:    code,
		Cause:   cause,
		Message: c.Request.Name + what,
		Fix: "Store the intent and its key, wait until that is durable, and only then send. " +
			"A crash in between must leave a record.",
		Events: []int{entry},
	})
}
