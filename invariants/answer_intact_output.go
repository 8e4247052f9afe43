package invariants

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/words"
)

const (
	// shortestAnswer is in bytes of letters. A shorter one turns up in an output by chance.
	shortestAnswer = 8
	// mayBeCut is the least that a tape keeps of a standard output that was too long for it.
	mayBeCut = 12 << 10
)

// goodOutputs is what the user got in the recording.
type goodOutputs struct {
	// views are by the number of a service's request. A command's are under 0.
	views map[int][]string
	// answers gives the model's texts by their wording, since a run may have other ids in them.
	answers map[string]string
	// vocabulary has the words of all its outputs, and logged those of standard error.
	vocabulary, logged words.Set
}

func goodOutputsOf(recording []event.Event) *goodOutputs {
	g := &goodOutputs{views: map[int][]string{}, answers: map[string]string{}}
	var all, logs strings.Builder
	for i := range recording {
		e := &recording[i]
		if e.Reply != nil && e.Reply.Answer != nil {
			g.answers[words.Wording(e.Reply.Answer.Text)] = e.Reply.Answer.Text
		} else if m := outputOf(e); m != nil {
			g.views[m.N] = answers.Views(m, nil)
			all.WriteString(g.views[m.N][0] + "\n")
		}
		if e.Exit != nil {
			logs.WriteString(answers.Plain(e.Exit.Stderr) + "\n")
		}
	}
	g.vocabulary, g.logged = words.Of(all.String()), words.Of(logs.String())
	return g
}

func outputOf(e *event.Event) *event.Message {
	switch {
	case e.Exit != nil:
		return &event.Message{Text: e.Exit.Stdout}
	case e.Claim != nil:
		return e.Claim.Answer
	}
	return nil
}

// An output is what the user got at one time, beside what they got then in the good run.
type output struct {
	*goodOutputs
	got, usual []string // views
	said       string   // the letters of all that the model said
	// logs means that the agent wrote something unusual to standard error, which a terminal shows too.
	logs bool
	// cut means that the tape may have only its end.
	cut bool
	// printed means that it is a command's.
	printed bool
}

func (g *goodOutputs) read(e *event.Event, calls []*Call) *output {
	m := outputOf(e)
	o := &output{goodOutputs: g, usual: g.views[m.N], printed: e.Exit != nil}
	for _, c := range calls {
		o.said += words.Letters(answers.Plain(c.Reply.Answer.Text))
	}
	o.got = answers.Views(m, o.hasOwnWords)
	o.cut = (o.printed || m.IsSubmit()) && len(m.Text) >= mayBeCut
	o.logs = o.printed && words.Of(answers.Plain(e.Exit.Stderr)).Without(g.logged).Any(isNoNumber)
	return o
}

func isNoNumber(word string) bool { return !words.HasDigit(word) }

// hasOwnWords reports whether a text says something that is neither in the good run's output nor the model's.
func (o *output) hasOwnWords(text string) bool {
	fresh := words.Of(text).Without(o.vocabulary)
	return fresh.Any(func(word string) bool {
		letters := words.Letters(word)
		return isNoNumber(word) && !strings.Contains(o.said, letters) &&
			(!words.MadeOf(letters, o.said) || words.Gist(word).SpeaksOfTrouble())
	})
}

// excused reports whether an answer may be missing for a good reason: the agent has put words of its own in its place.
func (o *output) excused() bool {
	if o.cut || o.hasOwnWords(o.got[0]) {
		return true
	}
	isPiece := func(word string) bool { return len(word) > 3 && strings.Contains(o.said, word) }
	return o.logs && !words.Of(o.got[0]).Any(isPiece)
}

// occurrences counts a text in the view that has it most often.
func occurrences(views []string, text string) (most int) {
	if text = words.Letters(answers.Plain(text)); len(text) < shortestAnswer {
		return 0
	}
	for _, view := range views {
		most = max(most, strings.Count(words.Letters(view), text))
	}
	return most
}

func (o *output) count(text string) int { return occurrences(o.got, text) }

func (o *output) usualCount(text string) int {
	return occurrences(o.usual, o.answers[words.Wording(text)])
}

// isDue reports whether the good run shows this answer here.
func (o *output) isDue(text string) bool { return o.usualCount(text) > 0 }

// interleaves reports whether all of a text is there, with other words in between.
func (o *output) interleaves(text string) bool {
	text = words.Letters(answers.Plain(text))
	return text != "" && slices.ContainsFunc(o.got, func(view string) bool {
		rest := text
		for word := range words.Tokens(view) {
			rest = strings.TrimPrefix(rest, words.Letters(word))
		}
		return rest == ""
	})
}

func (o *output) garbles(text string) bool {
	// A character that was broken elsewhere, as where a log line is cut, leaves the answer whole.
	text = answers.Plain(text)
	return words.Garbled(o.got[0], text+o.usual[0]) && !slices.ContainsFunc(o.got, func(view string) bool {
		return strings.Contains(outsideASCII(view), outsideASCII(text))
	})
}

func outsideASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}

// runsInto reports whether the beginning of an attempt stands right before a whole answer, with nothing to part them.
func (o *output) runsInto(attempt, whole string) bool {
	attempt, whole = o.unspaced(answers.Plain(attempt)), strings.TrimSpace(o.unspaced(answers.Plain(whole)))
	has := func(view string) bool { return words.FalseStart(o.unspaced(view), attempt, whole) != "" }
	return len(whole) >= shortestAnswer && slices.ContainsFunc(o.got, has) && !slices.ContainsFunc(o.usual, has)
}

// repeats reports whether an answer follows itself, and is there more often than usual.
func (o *output) repeats(text string) bool {
	return o.count(text) > o.usualCount(text) && o.runsInto(text, text)
}

// unspaced drops the white space that tells the user nothing. A return to the start of the
// line does, and so does a new line beside a notice on standard error.
func (o *output) unspaced(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) && r != '\r' && r != '\f' && (r != '\n' || !o.logs) {
			return -1
		}
		return r
	}, text)
}

// bringsBack reports whether an earlier turn's answer is there more often than the good run and the model account for.
func (o *output) bringsBack(text string, all []*Call) bool {
	said, usual := 0, o.usualCount(text)
	for _, c := range all {
		if c.Reply.Answer.Text != "" && strings.HasPrefix(text, c.Reply.Answer.Text) {
			said++
		}
	}
	// What a command never shows may be a draft, which it is right to fall back on.
	wasShown := false
	for _, views := range o.views {
		wasShown = wasShown || occurrences(views, o.answers[words.Wording(text)]) > 0
	}
	return wasShown && o.count(text) > usual*said
}
