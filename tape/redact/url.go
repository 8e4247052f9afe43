package redact

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

var (
	// hookWords are the path segments after which a long random one lets anybody post, or sign in.
	hookWords = []string{
		"webhook", "webhooks", "hook", "hooks", "webhookb2", "incomingwebhook", "webhook-test",
		"reset", "reset-password", "password-reset", "magic-link",
	}
	// keyedHosts take a key as a segment of the path.
	keyedHosts = []string{
		".infura.io", ".alchemy.com", ".quiknode.pro", "rpc.ankr.com", "maker.ifttt.com", "mcp.zapier.com",
		"hc-ping.com", ".exchangerate-api.com", "api.pirateweather.net",
	}
)

// findInPath finds the segments that are credentials, in a URL whose authority begins at start.
func (r *Redactor) findInPath(edits []edit, text string, start int) []edit {
	address := text[start : start+scan.Span(text[start:min(len(text), start+2048)], func(c byte) bool {
		return scan.IsDotted(c) || strings.IndexByte("/:@%~=+", c) >= 0
	})]
	host, path, _ := strings.Cut(address, "/")
	// A Slack webhook is one secret, found by its shape
	if len(path) < minSecret || strings.HasPrefix(address, "hooks.slack.com/services/") {
		return edits
	}
	hookHost := strings.HasPrefix(host, "hook.") || strings.HasPrefix(host, "hooks.")
	hookVariable := r.source.isVariable() && strings.Contains(strings.ToUpper(string(r.source)), "HOOK")
	keyed := hookHost || hookVariable || scan.HasSuffix(host, keyedHosts)
	at, end := start+len(host)+1, start+len(strings.TrimRight(address, "/."))
	for at < end {
		segment := text[at : at+scan.Span(text[at:end], scan.IsWord)]
		isLast := at+len(segment) == end && len(segment) >= 6
		isSecret := keyed && (isNoise(segment, 16) || scan.StartsWithUUID(segment)) ||
			isLast && (host == "hooks.zapier.com" || hookVariable && isScrambled(segment, 3)) ||
			isLast && r.source.isVariable() && isScrambled(segment, 5) && !scan.StartsWithUUID(segment) ||
			r.source.isVariable() && isNoise(segment, 24) && !scan.StartsWithUUID(segment)
		if isSecret && !strings.Contains(segment, event.PlaceholderPrefix) && !r.isExempt(segment) {
			from := at
			if hookVariable && len(segment) < minSecret {
				// By itself it is too short to be found elsewhere, so the segment before it goes too.
				from = max(strings.LastIndexByte(text[:at-1], '/')+1, start+len(host)+1)
			}
			secret := text[from : at+len(segment)]
			r.learn(secret, urlSecret)
			if found := r.replace(from, at+len(segment), secret, urlSecret); found.end > 0 {
				edits = append(edits, found)
			}
		}
		keyed = keyed || slices.ContainsFunc(hookWords, func(word string) bool {
			return strings.EqualFold(word, segment)
		})
		at += len(segment) + 1
	}
	return edits
}

// isNoise reports whether a word of at least some length was generated, and is no name, slug or number.
func isNoise(word string, length int) bool {
	if len(word) < length {
		return false
	}
	for part := range strings.FieldsFuncSeq(word, func(c rune) bool { return !scan.IsAlnum(byte(c)) }) {
		changes := kindChanges(part)
		if len(part) >= 12 && (changes >= 3 && countDigits(part) > 0 || changes*5 > len(part)) {
			return true
		}
	}
	return false
}

// isScrambled reports whether a short word has digits, and a part with at least so many changes of kind.
func isScrambled(word string, changes int) bool {
	parts := strings.FieldsFunc(word, func(c rune) bool { return !scan.IsAlnum(byte(c)) })
	return slices.ContainsFunc(parts, func(part string) bool {
		return countDigits(part) > 0 && kindChanges(part) >= changes
	})
}

// kindChanges counts the changes between digits, capitals and small letters. A name has few.
func kindChanges(part string) (changes int) {
	for i := 1; i < len(part); i++ {
		if scan.IsDigit(part[i]) != scan.IsDigit(part[i-1]) || part[i-1] >= 'a' && part[i] < 'a' {
			changes++
		}
	}
	return changes
}
