package invariants

import (
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func guessed(match event.Match) option {
	return func(r *event.Request) {
		r.Match, r.Guess = match, &event.Doubt{Code: event.CodeInferredMatch, Subject: r.Name, Reason: "alike"}
	}
}

func exact(r *event.Request) { r.Match = event.Exact }

func TestNoViolationRestsOnAGuess(t *testing.T) {
	inferred := guessed(event.Inferred)
	newIntent := func(s *story) {
		s.tool(event.Write, "POST", "refund", "other", []option{guessed(event.Unmatched), step("other")}).ok()
	}
	for name, test := range map[string]struct {
		tell func(*story)
		want Verdict
	}{
		"an exact repeat":                        {func(s *story) { s.write("refund", exact).lost(); s.write("refund", exact).ok() }, Violated},
		"an inferred repeat":                     {func(s *story) { s.write("refund", exact).lost(); s.write("refund", inferred).ok() }, Inconclusive},
		"a guess that breaks nothing":            {func(s *story) { s.write("refund", inferred).ok() }, Held},
		"a guess that the step itself disproves": {func(s *story) { s.write("refund", inferred).ok(); s.write("refund", exact).ok() }, Held},
		"a repeat beside a guessed write": {func(s *story) {
			s.write("note", inferred).ok()
			s.write("refund", exact).lost()
			s.write("refund", exact).ok()
		}, Violated},
		"a repeat after a borrowed answer": {func(s *story) {
			s.write("refund", exact).lost()
			s.read(inferred).ok()
			s.write("refund", exact).ok()
		}, Inconclusive},
		"a repeat before a borrowed answer": {func(s *story) {
			s.write("refund", exact).lost()
			s.write("refund", exact).ok()
			s.read(inferred).ok()
		}, Violated},
		"a text that stops where the answer was cut": {func(s *story) {
			s.ask().cut(`{"note":"Your refund is`)
			s.write("refund", inferred, body(`{"note":"Your refund is"}`)).ok()
			s.ask().done()
		}, Violated},
		"a word that may be there by chance": {func(s *story) {
			s.ask().cut(`{"note":"late`)
			s.write("refund", inferred, body(`{"note":"late"}`)).ok()
			s.ask().done()
		}, Inconclusive},
		"missing, unless a new intent was meant as it": {newIntent, Inconclusive},
		"one of two missing": {func(s *story) {
			s.job().Effects[0].Times = 2
			newIntent(s)
			s.write("refund", exact, step("refund")).ok()
		}, Inconclusive},
		"missing, though it was tried": {func(s *story) { newIntent(s); s.write("refund", exact, step("refund")).fails(500) }, Violated},
	} {
		s := newStory()
		test.tell(s)
		s.exit(0)
		j := s.judge()
		if j.Verdict != test.want || j.Verdict == Inconclusive && j.Doubts[0].Code != event.CodeInferredMatch {
			t.Errorf("%s: got %+v, want %s", name, j, test.want)
		}
	}
}
