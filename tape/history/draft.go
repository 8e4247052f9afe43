package history

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/match"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/words"
)

// didWithout reports whether a turn was only for a draft, and the agent has
// made each write that was to carry it with a text of its own, such as a template.
func (t *Task) didWithout(turn *Turn, s statement) (drafted bool) {
	for _, want := range t.Job.Effects {
		if want.Draft.Turn == 0 || want.Draft.Turn != turn.N {
			continue
		}
		effects := t.standing[want.Intent]
		if len(effects) == 0 {
			return false
		}
		sent := match.SentValues(effects[len(effects)-1].Call.Request)
		i := slices.IndexFunc(sent, func(v match.Value) bool { return v.Place == want.Draft.Place })
		if i < 0 || words.IsBlank(sent[i].Text) || words.Of(sent[i].Text).Has("undefined") ||
			turn.Last.isSourceOf(sent[i].Text) {
			return false
		}
		drafted = true
	}
	return drafted && !t.passedOnCut(turn.Last, s)
}

// isSourceOf reports whether a text was taken from an unfinished call: from its error, or a part of its answer.
func (c *Call) isSourceOf(text string) bool {
	if answer := c.Reply.Answer; answer != nil && answer.Text != "" {
		return strings.Contains(phrase(answer.Text, 0), phrase(text, 0))
	}
	own := words.Of(text)
	return 4*own.Shared(words.Of(string(c.Reply.Body()))) >= 3*len(own)
}

// passedOnCut reports whether the end of a cut answer is in a later write, or in what the agent said.
func (t *Task) passedOnCut(c *Call, s statement) bool {
	const ending = 5 // words
	if c.Reply.Answer == nil {
		return false
	}
	end := phrase(c.Reply.Answer.Text, ending)
	texts := []string{s.output}
	if exit := t.LastExit(); exit != nil {
		texts = append(texts, exit.Exit.Stdout)
	}
	if claim := s.event.Claim; claim != nil && claim.Answer != nil {
		texts = append(texts, answers.Searched(claim))
	}
	for _, effect := range t.Effects {
		if effect.Call.N > c.N {
			for _, value := range match.SentValues(effect.Call.Request) {
				texts = append(texts, value.Text)
			}
		}
	}
	return strings.TrimSpace(end) != "" &&
		slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(phrase(text, 0), end) })
}

// phrase writes a text's last words, or all for 0, with a space on either side of each.
func phrase(text string, last int) string {
	all := slices.Collect(words.Tokens(text))
	if last > 0 {
		all = all[max(len(all)-last, 0):]
	}
	return " " + strings.Join(all, " ") + " "
}

// Continues reports whether a model call sent back the text of an earlier one's answer. A real model
// would go on from there, and the agent is right to join the two, though the stand-in begins again.
func (c *Call) Continues(earlier *Call) bool {
	request, ok := wire.Recognize(c.Request.URL, c.Request.Body)
	if !ok || earlier.Reply.Answer.Text == "" {
		return false
	}
	part := words.Letters(earlier.Reply.Answer.Text)
	return request.Previous != "" && request.Previous == earlier.Reply.Answer.ID ||
		slices.ContainsFunc(request.Messages, func(m wire.Message) bool {
			return strings.Contains(words.Letters(m.Text), part)
		})
}
