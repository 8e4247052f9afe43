package history

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// Canonical is equal for two sendings of one request. Replay overlooks every
// UUID, but within one run a UUID may be all that tells two orders apart.
func (h *History) Canonical(r *event.Request) string {
	if h.matcher == nil {
		var err error
		if h.matcher, err = match.New(h.Header.Rules.Ignore); err != nil {
			h.matcher = new(match.Matcher) // ignoring less can only hide a repeat
		}
	}
	parts := []string{h.matcher.Canonical(r)}
	if r.Peer == event.Tool {
		for _, v := range match.SentValues(r) {
			if isUUID(v.Text) && v.Text != r.Key && !h.namesAnAttempt(v.Field) {
				parts = append(parts, v.Text)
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
func (h *History) namesAnAttempt(field string) bool {
	ignore := &h.Header.Rules.Ignore
	name := strings.ToLower(field)
	inName := func(word string) bool { return strings.Contains(name, word) }
	isField := func(path string) bool { return path == field || strings.HasSuffix(path, "."+field) }
	return slices.ContainsFunc([]string{"request", "idempotency", "nonce", "trace", "correlation"}, inName) ||
		slices.Contains(ignore.Query, field) || slices.ContainsFunc(ignore.Fields, isField)
}
