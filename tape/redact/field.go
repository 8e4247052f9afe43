package redact

import (
	"net/url"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// findField finds a value whose name calls it a secret, around the colon or
// equals sign at i: in JSON at any depth of quoting, a query, a form, a log line.
func (r *Redactor) findField(text string, i int) edit {
	const longestName = 64
	before := text[max(0, i-longestName):i]
	before = before[:len(before)-scan.SpanBack(before, scan.IsQuoting)]
	name := before[len(before)-scan.SpanBack(before, scan.IsWord):]
	preceding := scan.ByteAt(text, i-len(name)-1)
	if rest, escaped := strings.CutPrefix(name, "u0026"); escaped && preceding == '\\' {
		name, preceding = rest, '&' // as Go writes it in JSON
	}
	secrecy := secrecyOf(name)
	// These names are too common to say anything alone: an Azure function's code, a login's session.
	if name == "code" && text[i] == '=' || name == "session" || name == "pass" {
		value := text[i+1+scan.Span(text[i+1:], scan.IsQuoting):]
		if value = value[:scan.Span(value, isToken)]; isNoise(value, 20) && !scan.StartsWithUUID(value) ||
			name == "pass" {
			secrecy = tokenLike
		}
	}
	if secrecy == public && name != "sig" && name != "appid" || slices.Contains(r.keyNames, name) {
		return edit{}
	}
	inQuery := preceding == '?' || preceding == '&' || preceding == 0
	if text[i] == '=' && inQuery && !scan.IsQuoting(text[i-1]) && !scan.IsQuoting(scan.ByteAt(text, i+1)) {
		return r.findParameter(text, i+1, max(secrecy, keyLike))
	}
	isVariable := text[i] == '=' && strings.HasSuffix(name, "_KEY")
	if secrecy <= keyLike && !isVariable {
		return edit{}
	}
	start := i + 1 + scan.Span(text[i+1:], func(c byte) bool { return c == ' ' })
	escapes := scan.Span(text[start:], scan.IsBackslash)
	if quote := scan.ByteAt(text, start+escapes); quote == '"' || quote == '\'' {
		// In {"text":"Your password:"} the quote ends a string, and begins none.
		isMember := text[i-1] == quote && scan.SpanBack(text[:i-1], scan.IsBackslash) == escapes
		mayEnd := !isMember && strings.IndexByte(",:}]\r\n", scan.ByteAt(text, start+escapes+1)) >= 0
		if mayEnd || escapes&(escapes+1) != 0 { // each level of quoting gives 0, 1, 3, 7
			return edit{}
		}
		return r.findQuoted(text, start+escapes+1, quote, escapes, secrecy)
	}
	start += schemeLength(text[start:])
	value := strings.TrimRight(text[start:start+scan.Span(text[start:min(len(text), start+8<<10)], isBare)], ".,")
	// Without quotes it may be code or prose: token = next_token(), "password: required".
	if !looksRandom(value) || !strings.ContainsAny(value, "0123456789") ||
		scan.Span(value, scan.IsDigit) == len(value) || scan.ByteAt(text, start+len(value)) == '(' {
		return edit{}
	}
	return r.credential(start, start+len(value), value)
}

func isBare(c byte) bool { return isToken(c) || strings.IndexByte("!@#$%^*", c) >= 0 }

func (r *Redactor) findParameter(text string, start int, secrecy secrecy) edit {
	inValue := func(c byte) bool { return c > ' ' && strings.IndexByte("&#\"'\\<>()[]{},;`", c) < 0 }
	raw := text[start : start+scan.Span(text[start:], inValue)]
	value, err := url.QueryUnescape(raw)
	if err != nil {
		value = raw
	}
	switch {
	case value == "" || secrecy != secret && len(value) < minSecret:
		return edit{}
	case secrecy == keyLike && (len(value) < 20 || !scan.HasBothCases(value)):
		// It may as well be a record's key, which must stay readable in other places.
		return r.replace(start, start+len(raw), value, textSecret)
	}
	return r.credential(start, start+len(raw), value)
}

// findQuoted reads a string that was opened by a quote with so many backslashes before it.
func (r *Redactor) findQuoted(text string, start int, quote byte, escapes int, secrecy secrecy) edit {
	start += schemeLength(text[start:])
	end := start
	for run := 0; end < len(text) && text[end] != '\n'; end++ {
		c := text[end]
		// Each level of quoting doubles the backslashes and adds one before a quote, so
		// a quote's own are the trailing ones of the count. An outer string's end ends this one too.
		if own := (run ^ (run + 1)) >> 1; c == quote && own <= escapes || c == '"' && quote != '"' {
			end -= own
			break
		}
		if run++; c != '\\' {
			run = 0
		}
	}
	value := text[start:end]
	for level := escapes + 1; level > 0; level /= 2 {
		value = unescape(value, '\\')
	}
	name := scan.Span(value, scan.IsDotted)
	holdsCookies := len(value) >= minSecret && scan.ByteAt(value, name) == '=' &&
		scan.IsWord(scan.ByteAt(value, name+1))
	if isStandard(value) || secrecy != secret && !looksRandom(value) && !holdsCookies {
		return edit{}
	}
	return r.credential(start, end, value)
}

// findUserinfo finds the password, or the lone token, in a URL whose authority begins at start.
func (r *Redactor) findUserinfo(text string, start int) edit {
	inAuthority := func(c byte) bool { return c > ' ' && strings.IndexByte(`/?#"'\<>`, c) < 0 }
	authority := text[start : start+scan.Span(text[start:], inAuthority)]
	end := strings.LastIndexByte(authority, '@')
	if end <= 0 {
		return edit{}
	}
	user, raw, _ := strings.Cut(authority[:end], ":")
	if raw == "" {
		if raw, end = user, len(user); !looksRandom(user) {
			return edit{}
		}
	}
	return r.credential(start+end-len(raw), start+end, unescape(raw, '%'))
}

// credential replaces a value, and looks out for it from now on.
func (r *Redactor) credential(start, end int, value string) edit {
	if looksRandom(value) {
		r.learn(value, textSecret)
	}
	return r.replace(start, end, value, textSecret)
}

// schemeLength measures a leading "Bearer " or the like, which is no part of the secret.
func schemeLength(value string) int {
	length := scan.Span(value[:min(len(value), 20)], scan.IsWord)
	if scan.ByteAt(value, length) != ' ' {
		return 0
	}
	for _, scheme := range []string{
		"Bearer", "Basic", "Token", "Bot", "Key", "ApiKey", "Api-Key", "Digest", "DPoP", "OAuth", "AWS4-HMAC-SHA256",
	} {
		if strings.EqualFold(value[:length], scheme) {
			return length + 1
		}
	}
	return 0
}
