package match

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// Fingerprint is equal for two sendings of one request. Replay overlooks every
// UUID, but within one run a UUID may be all that tells two orders apart.
func (m *Matcher) Fingerprint(r *event.Request) string {
	parts := []string{m.Canonical(r)}
	if r.Peer == event.Tool {
		for _, v := range SentValues(r) {
			for word := range strings.FieldsFuncSeq(v.Text, endsWord) {
				if IsUUID(word) && v.Text != r.Key && !m.namesAnAttempt(v.Field) {
					parts = append(parts, word)
				}
			}
		}
	}
	slices.Sort(parts[1:])
	return strings.Join(parts, "\n")
}

// Intent is what two wordings of one write share, where no plan names its step:
// its identity fields, or else all of it but its key. The rule may be nil.
func (m *Matcher) Intent(r *event.Request, rule *tape.Tool) string {
	if identity, found := Identity(r, rule); found {
		address, _, _ := strings.Cut(r.URL, "?")
		return r.Name + address + identity
	}
	if r.Key != "" {
		return r.Name + strings.ReplaceAll(m.Fingerprint(r), r.Key, "")
	}
	return r.Name + m.Fingerprint(r)
}

// Identity joins the fields that a rule says tell one intent from another, and reports whether the call has any.
func Identity(r *event.Request, rule *tape.Tool) (identity string, found bool) {
	if rule == nil {
		return "", false
	}
	for _, path := range rule.Identity {
		text, has := Field(r, path)
		identity += "\x00" + text
		found = found || has
	}
	return identity, found
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`.,;!?()"'`, r) }

// IsUUID reports whether a word is a UUID, perhaps with a prefix.
func IsUUID(text string) bool {
	const length, dashes = 36, 4
	return len(text) >= length && strings.Count(text[len(text)-length:], "-") == dashes
}

// namesAnAttempt reports whether a field is one that is new in each attempt.
func (m *Matcher) namesAnAttempt(field string) bool {
	name := strings.ToLower(field)
	inName := func(word string) bool { return strings.Contains(name, word) }
	isField := func(path []string) bool { return path[len(path)-1] == field }
	return slices.ContainsFunc([]string{"request", "idempotency", "nonce", "trace", "correlation"}, inName) ||
		slices.Contains(m.query, field) || slices.ContainsFunc(m.fields, isField)
}
