package wire

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// reasoned is the reasoning that one answer in a history has.
type reasoned struct {
	at       int // as in [event.Flaw]
	message  int // its place in Messages, on the wires that [Bindings] follows
	thoughts []event.Thought
	// whole means that the provider checks each word, and that no thought is missing. Otherwise it checks signatures.
	whole bool
}

// Signatures stands in for the keys with which a provider signs reasoning: it knows the genuine reasoning
// of a recording, which is all that a stand-in ever sends. The zero value knows none.
type Signatures struct {
	genuine map[string][]event.Thought // by each signature, all the reasoning of its answer
}

// Learn takes in an exchange that the provider accepted. The answer may be nil.
func (s *Signatures) Learn(request *Request, answer *event.Answer) {
	for _, earlier := range request.reasoned {
		s.add(earlier.thoughts)
	}
	if answer != nil {
		s.add(answer.Reasoning)
	}
}

func (s *Signatures) add(thoughts []event.Thought) {
	for _, thought := range thoughts {
		if key := spelling(thought.Signature); key != "" && s.genuine[key] == nil {
			if s.genuine == nil {
				s.genuine = map[string][]event.Thought{}
			}
			s.genuine[key] = thoughts
		}
	}
}

// Check finds the reasoning in a history that the provider did not sign.
func (s *Signatures) Check(request *Request) (flaws []event.Flaw) {
	if s.genuine == nil {
		return nil // the stand-in sent none that could have been changed
	}
	for _, sent := range request.reasoned {
		forged := func(thought event.Thought) bool {
			genuine := s.genuine[spelling(thought.Signature)]
			return thought.Signature != "" && !wasRedacted(thought.Signature) &&
				(genuine == nil || sent.whole && !slices.EqualFunc(sent.thoughts, genuine, sameThought))
		}
		if slices.ContainsFunc(sent.thoughts, forged) {
			flaws = append(flaws, event.Flaw{Code: event.CodeReasoningChanged, At: sent.at})
		}
	}
	return flaws
}

func sameThought(a, b event.Thought) bool {
	return spelling(a.Signature) == spelling(b.Signature) &&
		(a.Text == b.Text || wasRedacted(a.Text) || wasRedacted(b.Text))
}

// wasRedacted reports whether a secret was taken out of a text, so that it cannot be compared.
func wasRedacted(text string) bool { return strings.Contains(text, event.PlaceholderPrefix) }

var urlSafeToStandard = strings.NewReplacer("-", "+", "_", "/")

// spelling is the same for each form of base64: some SDKs decode a signature, and encode it their own way.
func spelling(signature string) string {
	return urlSafeToStandard.Replace(strings.TrimRight(signature, "="))
}
