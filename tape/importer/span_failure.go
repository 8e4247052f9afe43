package importer

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// statusInMessage finds a number that is given as a status: "429 Too Many Requests", "Error code: 429",
// `POST "https://...": 429`, "[429 Too Many...". Any other may be a limit, a count or a time.
var statusInMessage = regexp.MustCompile(
	`(?:^|\[|\(['"]?|": |(?:status|code|error|http)\W{0,4})(\d{3})\b(?:[^.,\d]|[.,]\D|.?$)|` +
		`\b(\d{3}) (?:bad |unauthorized|forbidden|not found|too many|internal server|service unavailable|gateway)`)

func (s *span) errorKind() string {
	return s.attributes.text("error.type") + " " + s.attributes.text("exception.type")
}

// errorMessage leaves out a stack trace, whose line numbers and code would mislead.
func (s *span) errorMessage() string {
	message, _, _ := strings.Cut(s.attributes.text("exception.message"), "Traceback (most recent call last)")
	message, _, _ = strings.Cut(message, "\n    at ")
	return strings.ToLower(message)
}

func (s *span) errorHas(words ...string) bool {
	return containsAny(strings.ToLower(s.errorKind())+" "+s.errorMessage(), words...)
}

// namedStatus returns the error status that a failed span states, or 0.
func (s *span) namedStatus() int {
	words := strings.FieldsFunc(strconv.Itoa(s.status())+" "+s.errorKind(), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c)
	})
	for _, found := range statusInMessage.FindAllStringSubmatch(s.errorMessage(), -1) {
		words = append(words, found[1]+found[2])
	}
	if i := slices.IndexFunc(words, isErrorStatus); i >= 0 {
		status, _ := strconv.Atoi(words[i])
		return status
	}
	return 0
}

// brokeOff reports whether an error is that of a connection which broke or timed out.
func (s *span) brokeOff() bool {
	return s.errorHas("timeout", "timed out", "connect", "econn", "socket", "broken pipe", "fetch failed", "aborterror")
}

// ending says how a call ended that got no status. Only one that is known not to have been sent counts as refused.
func (s *span) ending() event.Ending {
	if s.errorHas("econnrefused", "connection refused", "connecterror", "enotfound", "name or service not known",
		"connecttimeout", "und_err_connect_timeout", "newconnectionerror") {
		return event.Refused
	}
	if s.errorHas("timeout", "timed out", "aborterror", "cancel") {
		return event.Abandoned
	}
	return event.Reset
}

// requestFailed reports whether an HTTP span got no success.
func (s *span) requestFailed() bool { return s.failed || s.status() >= http.StatusBadRequest }

// failure returns the status that a failed model call names or implies, or 0 for a
// connection that broke or timed out.
func (s *span) failure() (int, wire.Problem) {
	status := s.namedStatus()
	switch {
	case status != 0:
	case s.errorHas("ratelimit", "rate limit", "rate_limit"):
		status = http.StatusTooManyRequests
	case s.brokeOff():
		return 0, ""
	default:
		status = http.StatusInternalServerError
	}
	switch {
	case s.errorHas("insufficient_quota"):
		return http.StatusTooManyRequests, wire.QuotaExhausted
	case status == http.StatusTooManyRequests:
		return status, wire.RateLimited
	case status == http.StatusUnauthorized:
		return status, wire.Unauthorized
	case status < http.StatusInternalServerError:
		return status, wire.BadRequest
	default:
		return status, wire.ServerError
	}
}

// isErrorStatus is true of a known status, so not of port 443.
func isErrorStatus(word string) bool {
	const overloaded = 529 // Anthropic's
	status, _ := strconv.Atoi(word)
	return status >= http.StatusBadRequest && http.StatusText(status) != "" || status == overloaded
}
