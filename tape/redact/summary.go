package redact

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Summary says what a new tape holds and what was kept off it. It has no value from the tape.
type Summary struct {
	Tape       string `json:"tape"`
	ModelCalls int    `json:"model_calls"`
	ToolCalls  int    `json:"tool_calls"`
	// Variables are those whose value, or a part of it, was redacted.
	Variables []string `json:"redacted_variables"`
	// Redacted counts the other values that were.
	Redacted []Count `json:"redacted"`
	// Personal counts what looks like personal data, and is still on the tape.
	Personal []Count `json:"personal_data"`
}

// A Count says how many different values there are of one kind.
type Count struct {
	Kind  string `json:"kind"`
	Count int    `json:"count"`
	// First is the number of the first event that has one, where they remain.
	First int `json:"first_event,omitzero"`
}

// A census counts a tape's calls and its personal data.
type census struct {
	Summary
	seed   maphash.Seed
	seen   map[uint64]bool
	counts map[string]Count
}

// maxCounted bounds a census's memory.
const maxCounted = 1 << 18

func newCensus() *census {
	return &census{seed: maphash.MakeSeed(), seen: map[uint64]bool{}, counts: map[string]Count{}}
}

func (c *census) observe(e *event.Event) {
	texts := textsOf(e)
	switch {
	case e.Request != nil && e.Request.Peer == event.Model:
		c.ModelCalls++
	case e.Request != nil && e.Request.Peer == event.Tool:
		c.ToolCalls++
	case e.Reply != nil && e.Reply.Answer != nil: // a stream has it in pieces
		texts = append(texts, e.Reply.Answer.Text)
	case e.Exit != nil:
		texts = []string{e.Exit.Stdout, e.Exit.Stderr}
	}
	for _, text := range texts {
		for kind, value := range personalData(text) {
			if hash := maphash.String(c.seed, value); !c.seen[hash] && len(c.seen) < maxCounted {
				c.seen[hash] = true
				count := cmp.Or(c.counts[kind], Count{Kind: kind, First: e.N})
				count.Count++
				c.counts[kind] = count
			}
		}
	}
}

func (c *census) summary(path string, r *Redactor) *Summary {
	s := c.Summary
	s.Tape, s.Variables, s.Redacted = path, []string{}, []Count{}
	s.Personal = slices.AppendSeq([]Count{}, maps.Values(c.counts))
	if r != nil {
		s.Variables = append(s.Variables, r.Used()...)
		r.aliases.mu.RLock()
		defer r.aliases.mu.RUnlock()
		for category, n := range r.aliases.counts {
			s.Redacted = append(s.Redacted, Count{Kind: string(category), Count: n})
		}
	}
	for _, counts := range [][]Count{s.Redacted, s.Personal} {
		slices.SortFunc(counts, func(a, b Count) int { return strings.Compare(a.Kind, b.Kind) })
	}
	return &s
}
