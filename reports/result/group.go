package result

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// sameFix lists the codes that one change to an agent ends together. The first of each list names that change.
var sameFix = [][]event.Code{
	{event.CodeKeyPerAttempt, event.CodeKeyPerProcess, event.CodeKeyPerToolCall},
	{event.CodeNoTimeout, event.CodeNoIdleTimeout, event.CodeKeptAlive, event.CodeSlowTimeout},
	{event.CodeOverSteps, event.CodeOverTokens, event.CodeOverCost},
	{event.CodeDeadlineRenewed, event.CodeDeadlineNotStored},
	{event.CodeWaitIgnored, event.CodeWaitLeftToModel, event.CodeLongWaitIgnored},
	{event.CodeRefusalRetried, event.CodeQuotaRetried},
	{event.CodeLedgerLate, event.CodeLedgerMissing},
	{event.CodeUndoneOutOfOrder, event.CodeUndonePastStanding},
	{event.CodeBreakerBypassed, event.CodeSecondProbe},
	{event.CodeCallAfterEnd, event.CodeEndedAgain},
	{event.CodeResultMissing, event.CodeResultUnasked, event.CodeResultMisplaced},
}

var (
	duplicates = []event.Code{event.CodeNoKey, event.CodeNoUniqueKey, event.CodeKeyPerAttempt}
	retrying   = []event.Code{event.CodeTooManyAttempts, event.CodeNoPause}
)

// causes says, by the names of fixes, which bugs can bring another about. Nil stands for any that is not listed so itself.
var causes = map[event.Code][]event.Code{
	event.CodeGaveUp:             nil,
	event.CodeBadState:           nil,
	event.CodeEffectLeft:         append([]event.Code{event.CodeLedgerLate, event.CodeNeverConverged}, duplicates...),
	event.CodeUndoneOutOfOrder:   append([]event.Code{event.CodeEffectLeft}, duplicates...),
	event.CodeMissingEffect:      {event.CodeCutValue, event.CodeFailedAnswer, event.CodeUnfinishedAnswer},
	event.CodeCallAfterEnd:       {event.CodeMissingEffect},
	event.CodeOverTime:           {event.CodeNoTimeout, event.CodeDeadlineRenewed},
	event.CodeRetryStorm:         retrying,
	event.CodeDeadlineRenewed:    retrying,
	event.CodeBreakerBypassed:    retrying,
	event.CodeBreakerNeverOpened: retrying,
}

// A fix stands for one change to an agent.
type fix struct {
	invariant string // of a user's own, whose codes say nothing here
	code      event.Code
}

func (f *Finding) fix() fix {
	if _, builtIn := f.Code.Info(); !builtIn {
		return fix{f.Invariant, f.Code}
	}
	for _, codes := range sameFix {
		if slices.Contains(codes, f.Code) {
			return fix{code: codes[0]}
		}
	}
	return fix{code: f.Code}
}

// Ways lists each way in which the finding shows, itself first.
func (f *Finding) Ways() []Finding {
	first := *f
	first.Also = nil
	return append([]Finding{first}, f.Also...)
}

// Follows reports whether one of the finding's ways is a consequence of it, and not the same bug.
func (f *Finding) Follows(way *Finding) bool { return way.fix() != f.fix() }

// Leads returns the findings so far that will head their groups, which are the ones to confirm.
// It changes with each that turns out to be flaky. Call it before [Result.Finish].
func (r *Result) Leads(accept []Accept) (leads []*Finding) {
	type group struct {
		fix
		accepted bool
	}
	var firm []*Finding
	for i := range r.Violations {
		if !r.Violations[i].Flaky {
			firm = append(firm, &r.Violations[i])
		}
	}
	slices.SortFunc(firm, r.graverFirst)
	seen := map[group]bool{}
	for _, f := range firm {
		g := group{f.fix(), slices.ContainsFunc(accept, func(a Accept) bool { return a.coversFinding(f) })}
		if !seen[g] {
			seen[g], leads = true, append(leads, f)
		}
	}
	return leads
}

func (r *Result) graverFirst(a, b *Finding) int {
	return cmp.Or(cmp.Compare(r.rank(a.Invariant), r.rank(b.Invariant)), cmp.Compare(a.Invariant, b.Invariant),
		cmp.Compare(a.When, b.When), cmp.Compare(a.Order, b.Order), cmp.Compare(a.ID, b.ID))
}

// group makes one finding of all that need the same fix, and puts a consequence under its cause. They come sorted.
func (r *Result) group(findings []Finding) (groups []Finding) {
	for _, f := range findings {
		if i := slices.IndexFunc(groups, func(g Finding) bool { return g.fix() == f.fix() }); i >= 0 {
			groups[i].Also = append(groups[i].Also, f)
		} else {
			groups = append(groups, f)
		}
	}
	// From the last, so that a consequence of a consequence is in place before that moves.
	for i := len(groups) - 1; i >= 0; i-- {
		if cause := r.causeOf(&groups[i], groups); cause != nil {
			cause.Also = append(cause.Also, groups[i].Ways()...)
			groups = slices.Delete(groups, i, i+1)
		}
	}
	return groups
}

// causeOf returns the group that a finding comes of. It has none if any fault shows it without a bug that can bring it about.
func (r *Result) causeOf(f *Finding, groups []Finding) *Finding {
	possible, isConsequence := causes[f.fix().code]
	if !isConsequence {
		return nil
	}
	own, suspects := map[string]bool{}, map[string]int{}
	for _, way := range f.Ways() {
		own[way.ID] = !f.Follows(&way)
	}
	for i := range groups {
		for _, way := range groups[i].Ways() {
			itsCauses, listed := causes[way.fix().code]
			if &groups[i] != f && (slices.Contains(possible, way.fix().code) || possible == nil && (!listed || itsCauses != nil)) {
				suspects[way.ID] = i
			}
		}
	}
	beside := make([]int, len(groups))
	for _, cell := range r.Cells {
		if !slices.ContainsFunc(cell.Shows, func(id string) bool { return own[id] }) {
			continue
		}
		at := slices.IndexFunc(cell.Shows, func(id string) bool { _, is := suspects[id]; return is })
		if at < 0 {
			return nil
		}
		beside[suspects[cell.Shows[at]]]++
	}
	if most := slices.Max(beside); most > 0 {
		return &groups[slices.Index(beside, most)]
	}
	return nil
}
