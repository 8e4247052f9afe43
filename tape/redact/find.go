package redact

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// find returns the settled edits that take every secret out of a text. It
// looks into base64 as many layers deep as it is told.
func (r *Redactor) find(text string, layers int) []edit {
	edits := r.known.find(r.findByForm(text, layers), text, r.aliases)
	if len(r.patterns) > 0 || r.known.escapable.Load() {
		edits = r.findEscaped(edits, text)
	}
	for i, e := range edits {
		if event.IsPlaceholder(e.with) {
			edits[i] = keepJSON(text, e)
		}
	}
	return settle(edits)
}

// base64Layers reaches a credential in a Basic header inside an encoded log.
const base64Layers = 2

// findByForm finds the secrets that show by their shape or by their name, in one pass.
func (r *Redactor) findByForm(text string, layers int) (edits []edit) {
	const opaque = 512 // a longer run of base64 is an image or a signature, where a key's prefix is chance
	decoded := 0       // base64 has been tried up to here
	signed := 0        // the end of a model's signature
	for i := 0; i < len(text); {
		c := text[i]
		var found edit
		next := i + 1
		switch {
		case scan.IsAlnum(c):
			for next < len(text) && scan.IsAlnum(text[next]) {
				next++
			}
			if found = r.findShape(text, i, next); found.end == 0 && mayBeNumber(text[i:next]) {
				found = r.findNumber(text, i, next)
			}
			if found.end > 0 || next-i < 12 || i < decoded || layers == 0 {
				break
			}
			decoded = base64End(text, i)
			if found = r.findInBase64(text, i, decoded, layers); decoded-i >= opaque {
				next = decoded
			}
		case c == ':' && strings.HasPrefix(text[i:], "://"):
			edits = r.findInPath(edits, text, i+len("://"))
			found = r.findUserinfo(text, i+len("://"))
		case c == ':' || c == '=':
			found = r.findField(text, i)
			signed = max(signed, signatureEnd(text, i))
		case c == '\\' || c == '%':
			next = i + max(1, scan.EscapeLength(text[i:]))
		}
		if found.end > 0 && found.with != text[found.start:found.end] {
			edits = append(edits, found)
		}
		if i = max(next, found.end); scan.IsAlnum(c) {
			i = max(i, signed) // its first word has been looked at, which is where a key would show
		}
	}
	return edits
}

// signatureEnd finds the end of a value that signs a model's reasoning, after the colon at i, or returns 0.
// It is noise, in which a key's shape is chance, and a provider refuses it if one character changes.
func signatureEnd(text string, i int) int {
	const shortest = 64
	if i < 2 || text[i-1] != '"' || !scan.HasSuffix(text[:i-1], signatureNames) {
		return 0
	}
	value, quoted := strings.CutPrefix(strings.TrimPrefix(text[i+1:], " "), `"`)
	length := scan.Span(value, func(c byte) bool { return isBase64(c) || c == '=' })
	if !quoted || length < shortest || scan.ByteAt(value, length) != '"' {
		return 0
	}
	return len(text) - len(value) + length
}

var signatureNames = []string{
	`"signature`, `"thoughtSignature`, `"thought_signature`, `"encrypted_content`, `"redactedContent`,
	`"redacted_thinking","data`,
}

// findEscaped looks for known values and the user's patterns behind escapes:
// JSON, JSON in a JSON string as a tool's arguments are, and a URL's.
func (r *Redactor) findEscaped(edits []edit, text string) []edit {
	level := &unescaped{text: text}
	for _, escape := range []byte(`\\\%`) {
		if next := level.unescape(escape); next != level {
			level = next
			for _, e := range r.known.find(nil, level.text, r.aliases) {
				edits = append(edits, edit{level.origin(e.start), level.origin(e.end), e.with})
			}
		}
	}
	if len(r.patterns) == 0 {
		return edits
	}
	plain := withoutPlaceholders(level.text)
	for _, pattern := range r.patterns {
		group := 2 * max(0, pattern.SubexpIndex("secret"))
		for _, match := range pattern.FindAllStringSubmatchIndex(plain, -1) {
			if start, end := match[group], match[group+1]; start < end {
				found := r.replace(level.origin(start), level.origin(end), level.text[start:end], patternMatch)
				if found.end > 0 {
					edits = append(edits, found)
				}
			}
		}
	}
	return edits
}

// keepJSON widens an edit inside a JSON number to a string in the whole number's place.
func keepJSON(text string, e edit) edit {
	const longest = 64
	isNumeric := func(c byte) bool { return scan.IsDigit(c) || c == '.' || c == '-' }
	start := e.start - scan.SpanBack(text[max(0, e.start-longest):e.start], isNumeric)
	end := start + scan.Span(text[start:min(start+longest, len(text))], isNumeric)
	key, isMember := strings.CutSuffix(strings.TrimSuffix(text[:start], " "), `":`)
	if !isMember || end < e.end || !strings.ContainsRune(",}\r\n", rune(scan.ByteAt(text, end))) &&
		!strings.HasPrefix(text[end:], `\n`) {
		return e
	}
	quote := key[len(strings.TrimRight(key, `\`)):] + `"`
	return edit{start, end, quote + e.with + quote}
}

func isBase64(c byte) bool { return scan.IsWord(c) || c == '+' || c == '/' }

// base64End finds the end of a run of base64, which may be wrapped as in an e-mail.
func base64End(text string, start int) int {
	for {
		length := scan.Span(text[start:], isBase64)
		end := start + length
		next := end
		for _, lineBreak := range []string{"\r", `\r`, "\n", `\n`} {
			if strings.HasPrefix(text[next:], lineBreak) {
				next += len(lineBreak)
			}
		}
		if length != 60 && length != 64 && length != 76 || next == end || !isBase64(scan.ByteAt(text, next)) {
			return end + min(2, scan.Span(text[end:], func(c byte) bool { return c == '=' }))
		}
		start = next
	}
}

// findInBase64 redacts encoded text and encodes it again, so that it still decodes when it is replayed.
func (r *Redactor) findInBase64(text string, start, end, layers int) edit {
	var first [9]byte
	if _, err := base64.RawStdEncoding.Decode(first[:], []byte(text[start:start+12])); err != nil || !isText(first[:]) {
		return edit{}
	}
	run := unescape(text[start:end], '\\')
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(run, "-_") {
		encoding = base64.RawURLEncoding
	}
	decoded, err := encoding.DecodeString(strings.TrimRight(run, "="))
	if err != nil {
		return edit{}
	}
	edits := r.find(scan.View(decoded), layers-1)
	if len(edits) == 0 {
		return edit{}
	}
	if strings.HasSuffix(run, "=") || len(decoded)%3 == 0 {
		encoding = encoding.WithPadding(base64.StdPadding)
	}
	return edit{start, end, encoding.EncodeToString(applyToBytes(scan.View(decoded), edits))}
}

// isText reports whether a few bytes could be the start of text.
func isText(start []byte) bool {
	for len(start) > 0 && utf8.FullRune(start) {
		c, size := utf8.DecodeRune(start)
		if c == utf8.RuneError || c < ' ' && c != '\n' && c != '\r' && c != '\t' {
			return false
		}
		start = start[size:]
	}
	return true
}
