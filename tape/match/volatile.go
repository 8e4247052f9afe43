package match

import (
	"regexp"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/redact"
)

// What stands for the parts of a request that differ from run to run.
const (
	someTime    = "<time>"
	someUUID    = "<uuid>"
	someID      = "<id>"
	somePort    = "<port>"
	someSecret  = "<secret>"
	someIgnored = "<ignored>"
)

// mask replaces what is volatile in plain text.
func (m *Matcher) mask(text string) string {
	for _, pattern := range m.patterns {
		text = pattern.ReplaceAllLiteralString(text, someIgnored)
	}
	var masked []byte
	done := 0
	for i := 0; i < len(text); {
		var found edit
		next := i + 1
		switch c := text[i]; {
		case scan.IsAlnum(c):
			next = i + scan.Span(text[i:], scan.IsAlnum)
			found = volatileWord(text, i, next)
		case c == ':' || c == '=':
			found = volatileAfter(text, i)
		case c == '\\':
			next = i + max(1, scan.EscapeLength(text[i:]))
		}
		if found.end > 0 {
			masked = append(append(masked, text[done:found.start]...), found.with...)
			done = found.end
		}
		i = max(next, found.end)
	}
	if masked == nil {
		return text
	}
	return scan.View(append(masked, text[done:]...))
}

// An edit replaces a range of a text.
type edit struct {
	start, end int
	with       string
}

// volatileWord finds a UUID, a provider's id or a time that begins with the word text[start:end].
func volatileWord(text string, start, end int) edit {
	word, after := text[start:end], scan.ByteAt(text, end)
	if len(word) == 8 && after == '-' && scan.StartsWithUUID(text[start:]) {
		return edit{start, start + len(scan.UUIDShape), someUUID}
	}
	if after == '_' || after == '-' {
		at := max(start, end-len("mishap"))
		if held := redact.HeldPlaceholder(text[at:]); held != "" {
			return edit{at, at + len(held), someSecret}
		}
		if length := providerID(text[start:end+1], text[end+1:]); length > 0 {
			return edit{start, end + 1 + length, someID}
		}
	}
	if !mayBeginTime(word, text[end:]) {
		return edit{}
	}
	match := timePattern().FindString(text[start:min(start+96, len(text))])
	end = start + len(match)
	joins := func(c, beyond byte) bool {
		return scan.IsAlnum(c) || (c == '-' || c == '_') && scan.IsAlnum(beyond) || c == '.' && scan.IsDigit(beyond)
	}
	// INV-2026-01-15 and 2026-01-15-007 are somebody's numbers.
	partOfNumber := joins(scan.ByteAt(text, end), scan.ByteAt(text, end+1)) ||
		strings.IndexByte("-_#", scan.ByteAt(text, start-1)) >= 0
	if match == "" || partOfNumber && !strings.ContainsAny(match, ":T") || scan.IsDigit(scan.ByteAt(text, end)) {
		return edit{}
	}
	return edit{start, end, someTime}
}

// providerID measures the random part of an id that a provider gave to a request, an answer or a tool call.
func providerID(prefix, rest string) int {
	switch prefix {
	case "call_", "toolu_", "srvtoolu_", "tooluse_", "chatcmpl-", "resp_", "msg_", "fc_", "rs_", "req_":
	default:
		return 0
	}
	tail := rest[:scan.Span(rest[:min(len(rest), 128)], scan.IsWord)]
	// call_customer_support is a tool, and req_1042 somebody's ticket.
	last := tail[len(tail)-scan.SpanBack(tail, scan.IsAlnum):]
	noisy := scan.HasBothCases(tail) && len(tail) >= 20 ||
		len(last) >= 12 && strings.ContainsAny(last, "0123456789") && scan.Span(last, scan.IsDigit) < len(last)
	if !noisy {
		return 0
	}
	return len(tail)
}

func mayBeginTime(word, rest string) bool {
	if !scan.IsDigit(word[0]) {
		return isCalendarWord(word)
	}
	switch scan.ByteAt(rest, 0) {
	case '-', '/', ':', '.':
		return len(word) <= 4 && scan.IsDigit(scan.ByteAt(rest, 1)) && (rest[0] != '.' || scan.ByteAt(rest, 3) == '.')
	case ' ':
		if len(word) <= 4 && isCalendarWord(rest[1:]) {
			return true
		}
	}
	return scan.ByteAt(word, 8) == 'T'
}

func isCalendarWord(word string) bool {
	if len(word) < 3 {
		return false
	}
	switch word[:3] {
	case "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Jan", "Feb", "Mar", "Apr", "May",
		"Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec":
		return true
	}
	return false
}

// timePattern matches a date with its year, or a time of day with its seconds.
// A bare "14:00" or "March 3" is more likely somebody's choice than a clock's reading.
var timePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		year  = `(?:19|20)\d\d`
		month = `(?:0?[1-9]|1[0-2])`
		day   = `(?:0?[1-9]|[12]\d|3[01])`
		named = `(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|` +
			`Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?`
		nth     = day + `(?:st|nd|rd|th)?`
		weekday = `(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? )?`
		zone    = `(?:[ \x{202F}]?[AaPp][Mm]\b)?(?:Z|[+-]\d\d:?\d\d| [+-]\d{4})?(?: (?:UTC|GMT|` +
			`[A-Z]{1,2}[SD]T|CET)\b(?:[+-]\d{4})?)?`
		seconds = `:[0-6]\d(?:\.\d+)?`
		minutes = `[0-2]?\d:[0-5]\d`
		date    = year + `-` + month + `-` + day + `|` + year + `/` + month + `/` + day + `|` +
			day + `/` + day + `/` + year + `|` +
			day + `\.` + month + `\.` + year + `|` + named + ` ` + nth + `,? ` + year + `|` +
			nth + ` ` + named + `,? ` + year
	)
	pattern := regexp.MustCompile(`^(?:` + weekday + `(?:` + date + `)(?:(?:T|,? | at )` +
		minutes + `(?:` + seconds + `)?` + zone + `)?|` +
		weekday + named + ` +` + day + ` ` + minutes + seconds + zone + ` ` + year + `|` +
		minutes + seconds + zone + `|` + year + `[01]\d[0-3]\dT\d{6}Z?)`)
	pattern.Longest()
	return pattern
})

// volatileAfter finds a loopback port, or a value whose name makes it volatile, after the separator at i.
func volatileAfter(text string, i int) edit {
	before := text[max(0, i-32):i]
	if digits := scan.Span(text[i+1:], scan.IsDigit); digits > 0 &&
		scan.HasSuffix(before, []string{"127.0.0.1", "localhost", "[::1]"}) {
		return edit{i + 1, i + 1 + digits, somePort}
	}
	start := i + 1 + scan.Span(text[i+1:], scan.IsQuoting)
	value := strings.TrimRight(text[start:start+scan.Span(text[start:min(start+128, len(text))], scan.IsDotted)], ".")
	if len(value) < 8 { // in prose, a short one may be anything
		return edit{}
	}
	if mask := volatileValue(strings.TrimRight(before, `"'\ `), value); mask != "" {
		return edit{start, start + len(value), mask}
	}
	return edit{}
}

// volatileValue returns what stands for a value whose name makes it volatile, or "".
func volatileValue(name, value string) string {
	if open := strings.LastIndexByte(name, '['); open >= 0 { // a form's metadata[sent_at]
		name = strings.TrimSuffix(name[open+1:], "]")
	}
	var buffer [32]byte
	folded := scan.View(scan.Fold(buffer[:0], name))
	switch {
	case strings.HasSuffix(folded, "id") && scan.HasSuffix(folded, tracingIDs) ||
		scan.HasSuffix(folded, []string{"nonce", "traceparent", "progresstoken"}):
		// A refund_request_id of R-1042 names a piece of business, not a message.
		if qualifier, ok := strings.CutSuffix(folded, "requestid"); !ok || len(qualifier) <= 1 ||
			len(value) >= 16 || strings.Contains(name, " ") {
			return someID
		}
	case isUnixTime(value) && (folded == "ts" || folded == "t" || name == "_" ||
		scan.HasSuffix(name, []string{"_at", "At", "_ts"}) || scan.HasSuffix(folded, timeNames)):
		return someTime
	case event.IsPlaceholder(value) && redact.MayHoldToken(name):
		return someSecret
	}
	return ""
}

var (
	tracingIDs = []string{"requestid", "traceid", "spanid", "correlationid"}
	timeNames  = []string{"time", "timestamp", "timems", "timestampms", "date", "created",
		"updated", "expires", "now", "since", "until", "epoch"}
)

// isUnixTime knows seconds, or thousandths of them to any power, from 2001 to 2065.
func isUnixTime(value string) bool {
	digits := scan.Span(value, scan.IsDigit)
	return digits >= 10 && digits <= 19 && digits%3 == 1 && (value[0] == '1' || value[0] == '2') &&
		(digits == len(value) || value[digits] == '.')
}
