package history

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// MaxIdleEffects bounds the memory of a long recording, all of which is one task.
const MaxIdleEffects = 1000

// An Effect is one change that a call made upstream.
type Effect struct {
	Call    *Call
	Outcome *event.Outcome
	N       int // of the upstream event
	// UndoneBy is the call that compensated it, if any has.
	UndoneBy *Call
}

// Resolved reports whether the effect was undone, or the agent's ledger says
// that it cannot be or was handed to a person. A ledger that says it was
// compensated is not believed: that has to show upstream.
func (e *Effect) Resolved() bool {
	return e.UndoneBy != nil || slices.ContainsFunc(e.Call.Task.Ledger, func(entry *event.Report) bool {
		final := entry.State == event.LedgerHandedOff || entry.State == event.LedgerUncompensatable
		return final && Covers(entry, e.Call.Request)
	})
}

// MustResolve reports whether a task that fails has to resolve the effect: it
// was applied, and has a declared undo or the agent keeps a ledger.
func (h *History) MustResolve(effect *Effect) bool {
	if effect.Outcome.Effect != event.Applied {
		return false
	}
	if want := effect.Call.Task.Expected(effect.Outcome.Intent); h.HasLedger || want != nil && want.Undoable {
		return true
	}
	return slices.ContainsFunc(h.Header.Rules.Tools, func(tool tape.Tool) bool {
		return tool.Undoes != "" && Names(tool.Undoes, effect.Call.Request)
	})
}

// Standing lists the effects for an intent that have not been undone.
func (t *Task) Standing(intent string) []*Effect { return t.standing[intent] }

// Expected returns what the plan says of an intent, or nil.
func (t *Task) Expected(intent string) *event.Expected {
	for i := range t.Job.Effects {
		if t.Job.Effects[i].Intent == intent {
			return &t.Job.Effects[i]
		}
	}
	return nil
}

// Missing returns the first effect of the plan that is not in place, or nil.
func (t *Task) Missing() *event.Expected {
	return t.firstMissing(func(*event.Expected) bool { return true })
}

// firstMissing returns one that is only guessed to be an effect if no other is missing.
func (t *Task) firstMissing(counts func(*event.Expected) bool) (guessed *event.Expected) {
	for i := range t.Job.Effects {
		if want := &t.Job.Effects[i]; len(t.standing[want.Intent]) < want.Times && counts(want) {
			if want.Guess == nil {
				return want
			}
			guessed = cmp.Or(guessed, want)
		}
	}
	return guessed
}

func (h *History) upstream(e *event.Event) {
	c, t, outcome := h.Current.Call, h.Current.Task, e.Outcome
	if outcome.Revoked {
		t.setStep(c.Request.Step, Step{Last: e.N, Landed: t.Step(c.Request.Step).Landed})
		t.Troubled, t.LastFailed, c.Process.LastTrouble = true, c, c
		return
	}
	c.Outcome = outcome
	t.modelGaveUp = t.modelGaveUp || outcome.Choice == event.GivesUp
	if (c.Reply == nil || c.Request.Table != "") && (outcome.Effect == event.Applied || outcome.Effect == event.Deduplicated) {
		step := t.Step(c.Request.Step)
		step.Landed = true
		t.setStep(c.Request.Step, step)
	}
	switch {
	case outcome.Effect == event.Undone:
		h.undo(c)
	case (outcome.Effect == event.Applied || outcome.Effect == event.Unknown) && c.Request.Class != event.Undo:
		effect := &Effect{Call: c, Outcome: outcome, N: e.N}
		c.Effect = cmp.Or(c.Effect, effect)
		h.Current.Effect = effect
		t.Effects = append(t.Effects, effect)
		if t.standing == nil {
			t.standing = map[string][]*Effect{}
		}
		t.dropWrongGuesses(c)
		t.standing[outcome.Intent] = append(t.standing[outcome.Intent], effect)
	}
}

// undo takes back the latest effect that the call reverses. Where no plan names it, the rules may.
func (h *History) undo(c *Call) {
	t, intent := c.Task, c.Outcome.Intent
	for i, effect := range slices.Backward(t.standing[intent]) {
		if undoes := h.Rule(c.Request).Undoes; intent != "" || undoes == "" || Names(undoes, effect.Call.Request) {
			effect.UndoneBy = c
			h.Current.Effect = effect
			t.standing[intent] = slices.Delete(t.standing[intent], i, i+1)
			return
		}
	}
}

// idle reports whether nothing can be asked about a write any more: the agent
// saw it succeed, and there is no plan, ledger or undo to hold it against.
func (h *History) idle(c *Call) bool {
	if c.Failed() || c.Fault != 0 || c.Outcome == nil || c.Outcome.Intent != "" || c.Task.Job.Planned || h.HasLedger {
		return false
	}
	return !slices.ContainsFunc(h.Header.Rules.Tools, func(tool tape.Tool) bool {
		return tool.Undoes != "" || tool.Class == event.Undo
	})
}

// dropEffect forgets what a recent call with no intent did.
func (t *Task) dropEffect(c *Call) {
	without := func(effects []*Effect) []*Effect {
		for i := len(effects) - 1; i >= 0 && effects[i].N > c.N; i-- {
			if effects[i].Call == c {
				effects = slices.Delete(effects, i, i+1)
			}
		}
		return effects
	}
	t.Effects = without(t.Effects)
	t.standing[""] = without(t.standing[""])
}
