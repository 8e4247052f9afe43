package history

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// Unchanged reports whether two requests have the same content and credentials.
func (h *History) Unchanged(a, b *event.Request) bool {
	for _, header := range []http.Header{a.Header, b.Header} {
		for name := range header {
			if isCredential(name) && !slices.Equal(a.Header[name], b.Header[name]) {
				return false
			}
		}
	}
	return h.Matcher().Fingerprint(a) == h.Matcher().Fingerprint(b)
}

func isCredential(header string) bool {
	name := strings.ToLower(header)
	inName := func(word string) bool { return strings.Contains(name, word) }
	return slices.ContainsFunc([]string{"auth", "key", "token", "cookie", "session"}, inName) && !inName("idempotency")
}
