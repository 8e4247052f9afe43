package redact

import (
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// header returns a redacted copy of h, or h itself and false if it is clean.
func (r *Redactor) header(h http.Header) (redacted http.Header, changed bool) {
	redacted = h
	// Placeholders are given out in order, so a map's own order will not do.
	names := slices.AppendSeq(make([]string, 0, 32), maps.Keys(h))
	slices.Sort(names)
	for _, name := range names {
		values, copied := h[name], false
		for i, value := range values {
			clean := r.headerValue(name, value)
			if clean == value {
				continue
			}
			if !changed {
				redacted, changed = maps.Clone(h), true
			}
			if !copied {
				redacted[name], copied = slices.Clone(values), true
			}
			redacted[name][i] = clean
		}
	}
	return redacted, changed
}

func (r *Redactor) headerValue(name, value string) string {
	switch {
	case strings.EqualFold(name, "Cookie"):
		cookies := strings.Split(value, ";")
		for i, cookie := range cookies {
			cookies[i] = r.cookie(cookie)
		}
		return strings.Join(cookies, ";")
	case strings.EqualFold(name, "Set-Cookie"):
		return r.setCookies(value)
	case secrecyOf(name) == public || slices.ContainsFunc(r.keyNames,
		func(key string) bool { return strings.EqualFold(key, name) }):
		return r.text(value)
	}
	scheme := value[:schemeLength(value)]
	credential := strings.TrimSpace(value[len(scheme):])
	if credential == "" {
		return value
	}
	if !strings.Contains(credential, " ") {
		r.learn(credential, headerSecret)
	}
	if strings.EqualFold(scheme, "Basic ") {
		if pair, err := base64.StdEncoding.DecodeString(credential); err == nil {
			user, password, _ := strings.Cut(string(pair), ":")
			if known := r.aliases.get(password); known != nil {
				r.aliases.use(known)
			}
			if r.learn(password, headerSecret); len(password) < minSecret && looksRandom(user) &&
				!strings.Contains(user, "@") {
				r.learn(user, headerSecret) // Stripe and others take the key as the user
			}
		}
	}
	return scheme + r.hide(credential, headerSecret)
}

// setCookies keeps the attributes. Some recorders join several cookies in one value.
func (r *Redactor) setCookies(value string) string {
	var edits []edit
	for at, first := 0, true; at < len(value); at++ {
		length := strings.IndexAny(value[at:]+";", ";,\n")
		pair := value[at : at+length]
		name, _, isPair := strings.Cut(strings.ToLower(strings.TrimSpace(pair)), "=")
		if first || isPair && !slices.Contains(cookieAttributes, name) {
			edits = append(edits, edit{at, at + length, r.cookie(pair)})
			first = scan.ByteAt(value, at+length) == ',' // the value may go on
		}
		at += length
	}
	return apply(value, edits)
}

var cookieAttributes = []string{"path", "domain", "expires", "max-age", "samesite", "priority", "version", "comment"}

func (r *Redactor) cookie(pair string) string {
	start := strings.IndexByte(pair, '=') + 1
	value := strings.Trim(pair[start:], ` "`)
	if value == "" {
		return pair
	}
	// A cookie may hold a region or a cart's number, which is no secret elsewhere.
	name := strings.ToLower(strings.Trim(pair[:start], " ="))
	if len(value) >= 20 || secrecyOf(name) != public || strings.Contains(name, "sess") ||
		strings.HasSuffix(name, "sid") {
		r.learn(value, headerSecret)
	}
	return pair[:start] + r.hide(value, headerSecret)
}

// withLength corrects a Content-Length that redaction has made wrong.
func withLength(h http.Header, length int) http.Header {
	if h.Get("Content-Length") == "" {
		return h
	}
	h = maps.Clone(h)
	h.Set("Content-Length", strconv.Itoa(length))
	return h
}
