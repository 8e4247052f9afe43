package history

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// noteGuess keeps a call that the stand-ins could not place for sure.
func (t *Task) noteGuess(c *Call) {
	if c.Request.Guess != nil {
		t.guesses = append(t.guesses, c)
	} else if len(t.guesses) > 0 && c.Request.Match == event.Exact && c.Request.Aside == "" {
		// Once the next turn has surely come, the message before it was a nudge.
		t.guesses = slices.DeleteFunc(t.guesses, func(g *Call) bool {
			return guessesTurn(g) && g.Start == c.Start && g.Request.Turn+1 == c.Request.Turn
		})
	}
}

func guessesTurn(c *Call) bool { return c.Request.Guess.Code == event.CodeInferredTurn }

// GuessedTurn returns an open guess about which turn a message belongs to, or nil.
// Even a pass rests on that, since a wrong one has the model do work that was skipped.
func (t *Task) GuessedTurn() *event.Doubt {
	if i := slices.IndexFunc(t.guesses, guessesTurn); i >= 0 {
		return t.guesses[i].Request.Guess
	}
	return nil
}

// GuessBehind returns the guess that a conclusion from these events would rest on, or nil. A write's
// match matters only where the write is cited, but all that an agent does may follow from an answer.
func (t *Task) GuessBehind(events []int) *event.Doubt {
	for _, c := range t.guesses {
		answered := !changes(c.Request) && c.Reply != nil && !c.Failed()
		if c.Request.Match == event.Inferred && (answered || changes(c.Request) && slices.Contains(events, c.N)) {
			return c.Request.Guess
		}
		if c.Request.IsPartial() && slices.Contains(events, c.N) {
			return c.Request.Guess
		}
	}
	return nil
}

// GuessBehindMissing returns the guess by which an ended task lacks an effect, or nil: the write did
// not fail, and one that was taken for something else may have been meant as it.
func (t *Task) GuessBehindMissing() *event.Doubt {
	if len(t.guesses) == 0 || t.Ended == nil {
		return nil
	}
	missing := t.Missing()
	if missing == nil || t.Step(missing.Intent).Failed() {
		return nil
	}
	for _, c := range t.guesses {
		if c.Request.Name == missing.Name && c.Effect != nil {
			return c.Request.Guess
		}
	}
	return nil
}

// dropWrongGuesses stops counting the writes that were guessed to be a step, once the step itself comes.
func (t *Task) dropWrongGuesses(c *Call) {
	if intent := c.Outcome.Intent; len(t.guesses) > 0 && c.Request.Match == event.Exact && len(t.standing[intent]) > 0 {
		t.standing[intent] = slices.DeleteFunc(t.standing[intent], func(e *Effect) bool {
			return e.Call.Request.Match == event.Inferred && e.Call.N < c.N
		})
	}
}

// GuessAbout returns the guess by which the writes of this name are effects at all, or nil.
func (t *Task) GuessAbout(name string) *event.Doubt {
	for _, want := range t.Job.Effects {
		if want.Name == name && want.Guess != nil {
			return want.Guess
		}
	}
	return nil
}
