package invariants

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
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
	New:     func(r *Run) Checker { return ahead{checker{r}} },
}

type ahead struct{ checker }

type ledger struct {
	entries []*event.Report
	early   []*Call // sent with no entry
	// unreported lists the starts that have begun a ledger write and not reported it.
	unreported []int
}

func (a ahead) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindPoint && e.Point.Site == event.LedgerWrite && a.task != nil:
		if l := note[ledger](a.Run, a.task); !slices.Contains(l.unreported, e.Start) {
			l.unreported = append(l.unreported, e.Start)
		}
	case a.reported(e, event.Ledger) != nil:
		a.entered(e)
	case e.Kind == event.KindRequest && e.Request.Writes():
		l := note[ledger](a.Run, a.task)
		switch {
		case slices.ContainsFunc(l.entries, func(entry *event.Report) bool { return covers(entry, e.Request) }):
			a.Exercise()
		case !a.ledgered && len(l.early) >= maxIdleEffects: // enough to blame, should a ledger ever show
		case !slices.ContainsFunc(l.unreported, func(start int) bool { return start != e.Start }):
			l.early = append(l.early, a.call)
		}
	}
}

func (a ahead) entered(e *event.Event) {
	l := note[ledger](a.Run, a.task)
	l.entries = append(l.entries, e.Report)
	l.unreported = slices.DeleteFunc(l.unreported, func(start int) bool { return start == e.Start })
	l.early = slices.DeleteFunc(l.early, func(c *Call) bool {
		if !covers(e.Report, c.Request) {
			return false
		}
		a.violate(c, event.CodeLedgerLate, "entered-late", " was sent before its intent was in the ledger", e.N)
		return true
	})
}

func (a ahead) Settle(t *Task) {
	if !a.ledgered && !slices.Contains(a.header.Rules.Mechanisms, event.Ledger+"."+event.LedgerPending) {
		return
	}
	for _, c := range note[ledger](a.Run, t).early {
		if c.Request.Class == event.Write {
			a.violate(c, event.CodeLedgerMissing, "never-entered", " was sent, and its intent is not in the ledger", 0)
		}
	}
}

func (a ahead) violate(c *Call, code event.Code, cause, what string, entry int) {
	a.blame(c, Violation{
		Code:    code,
		Cause:   cause,
		Message: c.Request.Name + what,
		Fix:     "Store the intent and its key, wait until that is durable, and only then send. A crash in between must leave a record.",
		Events:  []int{entry},
	})
}
