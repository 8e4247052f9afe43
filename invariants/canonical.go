package invariants

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// canonical is equal for two sendings of one request. Replay overlooks every
// UUID, but within one run a UUID may be all that tells two orders apart.
func (b *books) canonical(r *event.Request) string {
	if b.matcher == nil {
		var err error
		if b.matcher, err = match.New(b.header.Rules.Ignore); err != nil {
			b.matcher = new(match.Matcher) // ignoring less can only hide a repeat
		}
	}
	parts := []string{b.matcher.Canonical(r)}
	if r.Peer == event.Tool {
		for _, v := range sentValues(r) {
			if isUUID(v.text) && v.text != r.Key && !b.namesAnAttempt(v.field) {
				parts = append(parts, v.text)
			}
		}
	}
	slices.Sort(parts[1:])
	return strings.Join(parts, "\n")
}

func isUUID(text string) bool {
	const length, dashes = 36, 4
	return len(text) >= length && strings.Count(text[len(text)-length:], "-") == dashes && !strings.Contains(text, " ")
}

// namesAnAttempt reports whether a field is one that is new in each attempt.
func (b *books) namesAnAttempt(field string) bool {
	ignore := &b.header.Rules.Ignore
	return mentions(field, "request", "idempotency", "nonce", "trace", "correlation") || slices.Contains(ignore.Query, field) ||
		slices.ContainsFunc(ignore.Fields, func(path string) bool { return path == field || strings.HasSuffix(path, "."+field) })
}

func mentions(name string, words ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
