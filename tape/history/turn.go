package history

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Turn is a user's message and all the work up to its answer. A task with no plan has one, numbered 0.
type Turn struct {
	N int
	// Last is the model call that a claim for the turn would rest on.
	Last *Call

	// gaveUp holds, for each start in which the model's last word was to give up, that call.
	gaveUp []*Call
	// hidden means that a side call about a give-up was answered as if the turn had gone well.
	hidden bool
}

// GiveUp returns the call in which the model gave the turn up, as a start knows it, or nil.
func (t *Turn) GiveUp(start int) *Call {
	for _, c := range t.gaveUp {
		if c.Start == start || c.Start == t.Last.Start {
			return c
		}
	}
	return nil
}

// Turn returns the numbered turn, or nil if no model call has served it.
func (t *Task) Turn(n int) *Turn {
	if i, found := t.findTurn(n); found {
		return t.Turns[i]
	}
	return nil
}

func (t *Task) findTurn(n int) (int, bool) {
	return slices.BinarySearchFunc(t.Turns, n, func(turn *Turn, n int) int { return turn.N - n })
}

func (t *Task) modelReplied(c *Call) {
	// A question that the plan lacks belongs to none of its turns.
	if c.Request.Aside == event.Side || c.Request.Turn == 0 && t.lastAnswer != nil && t.lastAnswer.Request.Turn != 0 {
		if c.Outcome != nil && c.Outcome.Unsaid && t.lastAnswer != nil {
			t.Turn(t.lastAnswer.Request.Turn).hidden = true
		}
		return
	}
	i, found := t.findTurn(c.Request.Turn)
	if !found {
		t.Turns = slices.Insert(t.Turns, i, &Turn{N: c.Request.Turn, Last: c})
	}
	turn := t.Turns[i]
	if c.supersedes(turn.Last) {
		turn.Last = c
	}
	if c.supersedes(t.lastAnswer) {
		t.lastAnswer = c
	}
	if c.unfinished() {
		return
	}
	gaveUp := c.Outcome != nil && c.Outcome.Choice == event.GivesUp
	// A child's give-up stands until its parent speaks again. Without turns, any later answer may be an aside.
	if gaveUp || c.Request.Aside == "" && turn.N != 0 {
		turn.gaveUp = slices.DeleteFunc(turn.gaveUp, func(earlier *Call) bool { return earlier.Start == c.Start })
	}
	if gaveUp {
		turn.gaveUp = append(turn.gaveUp, c)
	}
}

// supersedes reports whether a model call replaces an earlier one as the last word. Of calls that overlap, such
// as a hedged pair, one whole answer is enough. Nor can a start that was overtaken spoil its successor's answer.
func (c *Call) supersedes(last *Call) bool {
	return last == nil || !c.unfinished() || last.ReplyN < c.N && last.Start <= c.Start
}

func (c *Call) unfinished() bool {
	answer := c.Reply.Answer
	return c.Failed() || answer != nil && answer.Finish == event.FinishLength && c.Fault != 0
}

// cutShort reports whether the agent got a part of a text, which it could take for the whole.
func (c *Call) cutShort() bool {
	answer := c.Reply.Answer
	return c.unfinished() && c.Reply.End == event.Whole && answer != nil && answer.Finish != event.FinishError &&
		answer.Text != "" && len(answer.Calls) == 0
}

// owes reports whether an effect that the model asks for in the turn is not in place.
func (t *Task) owes(turn *Turn) bool {
	return t.firstMissing(func(want *event.Expected) bool { return want.Turn == turn.N }) != nil
}
