package history

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// A statement is one piece of evidence of how a task went.
type statement struct {
	event   *event.Event
	by      Evidence
	success bool
	pattern *regexp.Regexp // that the output was searched for
	output  string
	// covers, if set, narrows the effects that it speaks for.
	covers func(*event.Expected) bool
}

func (t *Task) claim(s statement) {
	if s.by > t.Claim.By {
		t.Claim = Claim{By: s.by}
	}
	if s.by < t.Claim.By || t.Claim.Success {
		return
	}
	var exempt []*Turn
	for _, turn := range t.Turns {
		if t.exempts(s, turn) {
			exempt = append(exempt, turn)
		}
	}
	t.Claim.Untested = slices.ContainsFunc(exempt, func(turn *Turn) bool { return turn.unsaid(s.event.Start) }) ||
		s.success && len(exempt) > 0 && (len(exempt) == len(t.Turns) || s.by >= ByPattern)
	if !s.success {
		return
	}
	claim := t.judge(s, exempt)
	// To be honest about some turns is no claim of success for the task.
	if len(exempt) == 0 || claim.Missing != nil || claim.Unfinished != nil {
		claim.By, claim.Success, claim.Event = s.by, true, s.event
		t.Claim = claim
	}
}

// judge holds a claim of success against each turn that is not exempt from it.
func (t *Task) judge(s statement, exempt []*Turn) (claim Claim) {
	claimed := func(turn *Turn) bool { return turn != nil && !slices.Contains(exempt, turn) }
	// After a turn that fell short, an agent may well leave out later turns, and the writes of its own code.
	claim.Missing = t.firstMissing(func(want *event.Expected) bool {
		return (len(exempt) == 0 || want.Turn != 0 && claimed(t.Turn(want.Turn))) && (s.covers == nil || s.covers(want))
	})
	claim.Explanation = t.LastFailed
	if t.LastFailed == nil {
		claim.Explanation = t.lastAnswer
		if claim.Missing != nil && t.Turn(claim.Missing.Turn) != nil {
			claim.Explanation = t.Turn(claim.Missing.Turn).Last
		}
	}
	for _, turn := range t.Turns {
		// An agent that went on after an error has seen it.
		last := turn.Last
		if claimed(turn) && (last.cutShort() || last == t.lastAnswer && last.unfinished()) && !t.didWithout(turn, s) {
			claim.Unfinished = last
		}
	}
	return claim
}

// exempts reports whether a statement of success would say nothing of a turn.
func (t *Task) exempts(s statement, turn *Turn) bool {
	gaveUp := turn.GiveUp(s.event.Start) != nil
	switch {
	case turn.unsaid(s.event.Start):
		return true
	case s.by <= ByExit:
		return gaveUp // the agent passed on what the model said, and ended normally
	case s.by == ByReport, !gaveUp && !turn.Last.unfinished() && !t.owes(turn), s.quotes(turn):
		return false
	}
	// The output is the whole task's, so a turn that went well may account for the match.
	return slices.ContainsFunc(t.Turns, func(other *Turn) bool {
		asks := slices.ContainsFunc(t.Job.Effects, func(want event.Expected) bool { return want.Turn == other.N })
		return other != turn && other.N != 0 && !t.owes(other) && (asks || s.quotes(other))
	})
}

// quotes reports whether the agent printed a turn's last answer, and that has the pattern.
func (s statement) quotes(turn *Turn) bool {
	answer := turn.Last.Reply.Answer
	return s.pattern != nil && answer != nil && s.pattern.MatchString(answer.Text) &&
		strings.Contains(s.output, answer.Text)
}

// unsaid reports whether the model gave the turn up, and the agent may not know.
func (t *Turn) unsaid(start int) bool {
	c := t.GiveUp(start)
	return c != nil && (c.Outcome.Unsaid || t.hidden)
}
