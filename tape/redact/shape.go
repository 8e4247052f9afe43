package redact

import (
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/keyshape"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// findShape finds a credential that begins with the word text[start:end].
func (r *Redactor) findShape(text string, start, end int) edit {
	word, rest := text[start:end], text[end:]
	if r.sighted != nil && strings.HasSuffix(word, "mishap") {
		r.sight(leadingPlaceholder(text[end-len("mishap"):]))
	}
	length := 0
	switch scan.ByteAt(rest, 0) {
	case '-', '_', '.':
		length = prefixedKey(text[start:end+1], rest[1:])
	case ' ':
		switch word {
		case "Bearer", "bearer":
			token := strings.TrimRight(rest[1:1+scan.Span(rest[1:], isToken)], ".")
			if looksRandom(token) && strings.ContainsAny(token, "0123456789") &&
				!strings.Contains(token, event.PlaceholderPrefix) {
				return r.replace(end+1, end+1+len(token), token, textSecret)
			}
		case "BEGIN":
			return r.findPrivateKey(text, end)
		}
	case '/':
		if word == "services" && strings.HasSuffix(text[:start], "hooks.slack.com/") {
			if path := rest[1 : 1+scan.Span(rest[1:], isBase64)]; path != "" {
				return r.replace(end+1, end+1+len(path), path, urlSecret)
			}
		}
	}
	if length == 0 && len(word) >= 4 && (word[0] == 'A' || word[0] == 'e' || word[0] == 'b') {
		length = unprefixedKey(word, text[start:])
	}
	if length == 0 {
		length = keyshape.Length(text[start:])
	}
	if length == 0 {
		return edit{}
	}
	end = start + length
	// In a URL, Telegram puts "bot" before the token that a variable holds.
	if strings.HasPrefix(word, "bot") && !r.recording.has(version1Placeholder(text[start:end])) {
		start += len("bot")
	}
	return r.replace(start, end, text[start:end], textSecret)
}

// isToken is the alphabet of a bearer token (RFC 6750).
func isToken(c byte) bool { return isBase64(c) || c == '.' || c == '~' || c == '=' }

// prefixedKey measures a key that begins with its issuer's prefix.
func prefixedKey(prefix, rest string) int {
	class := scan.IsWord
	switch prefix {
	case "sk-", "sk_", "rk_", "whsec_", "xai-", "gsk_", "hf_", "pplx-", "r8_", "csk-", "nvapi-",
		"tvly-", "lsv2_", "pcsk_",
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "glpat-", "npm_", "pypi-", "shpat_", "GOCSPX-", "ntn_", "phx_",
		"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-":
	case "github_":
		if !strings.HasPrefix(rest, "pat_") {
			return 0
		}
	case "ya29.", "SG.":
		class = scan.IsDotted
	default:
		return 0
	}
	tail := strings.TrimRight(rest[:scan.Span(rest[:min(len(rest), 4096)], class)], ".")
	// npm_config_user_agent and hf_hub_download_v2 are words; a key has a long stretch of noise.
	longest := 0
	for part := range strings.FieldsFuncSeq(tail, func(c rune) bool { return !scan.IsAlnum(byte(c)) }) {
		longest = max(longest, len(part))
	}
	noisy := strings.ContainsAny(tail, "0123456789") || scan.HasBothCases(tail)
	if len(tail) < 16 || prefix != "sk-" && longest < 12 || !noisy && longest < 20 {
		return 0
	}
	return len(prefix) + len(tail)
}

// unprefixedKey measures a key of AWS, Google or Telegram, or a JWT, at the start of s.
func unprefixedKey(word, s string) int {
	switch {
	case len(word) == 20 && (word[:4] == "AKIA" || word[:4] == "ASIA") && word == strings.ToUpper(word):
		return len(word)
	case word[:4] == "AIza":
		if length := scan.Span(s[:min(len(s), 256)], scan.IsWord); length >= 30 {
			return length
		}
	case word[:3] == "bot" && scan.Span(word[3:], scan.IsDigit) == len(word)-3 && scan.ByteAt(s, len(word)) == ':':
		if length := scan.Span(s[len(word)+1:], scan.IsWord); length >= 30 {
			return len(word) + 1 + length
		}
	case word[:3] == "eyJ":
		token := strings.TrimRight(s[:scan.Span(s[:min(len(s), 16<<10)], scan.IsDotted)], ".")
		if strings.Count(token, ".") >= 2 && len(token) >= 30 {
			return len(token)
		}
	}
	return 0
}

// findPrivateKey finds the inside of a PEM block whose label begins at start.
func (r *Redactor) findPrivateKey(text string, start int) edit {
	const dashes = "-----"
	label, _, ok := strings.Cut(text[start:min(start+48, len(text))], dashes)
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return edit{}
	}
	start += len(label) + len(dashes)
	inside := text[start:min(start+16<<10, len(text))]
	inKey := func(c byte) bool { return isToken(c) || strings.IndexByte("\\\r\n\t :,", c) >= 0 }
	inside = inside[:scan.Span(inside, inKey)]
	inside, _, _ = strings.Cut(inside, dashes)
	inside = strings.TrimRight(inside, `\`) // of the quote that ends a cut key
	// However the line breaks are escaped, it is the same key.
	lines := strings.Fields(unescape(unescape(inside, '\\'), '\\'))
	// Prose and code also mention the label. An old encrypted key begins with Proc-Type.
	if len(lines) == 0 || scan.Span(lines[0], isBase64) < 16 && lines[0] != "Proc-Type:" ||
		strings.Contains(lines[0], event.PlaceholderPrefix) {
		return edit{}
	}
	return r.replace(start, start+len(inside), strings.Join(lines, ""), textSecret)
}
