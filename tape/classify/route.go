package classify

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/mishap-dev/mishap/tape/event"
)

// RouteName names a plain HTTP call, the same for every order or customer.
func RouteName(method, path string) string {
	var name strings.Builder
	name.Grow(len(method) + 1 + len(path))
	name.WriteString(method)
	name.WriteByte(' ')
	for segment := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
		name.WriteByte('/')
		if looksLikeID(segment) {
			segment = "*"
		}
		name.WriteString(segment)
	}
	return name.String()
}

// looksLikeID tells "A100", "42" and "ann@example.com" from "orders", "v1beta" and "oauth2".
func looksLikeID(segment string) bool {
	if strings.ContainsAny(segment, "@%") || event.IsPlaceholder(segment) {
		return true
	}
	digits, capitals := 0, 0
	for _, c := range segment {
		switch {
		case unicode.IsDigit(c):
			digits++
		case unicode.IsUpper(c):
			capitals++
		}
	}
	switch {
	case digits == 0:
		return len(segment) >= 12 && capitals*3 >= len(segment)
	case len(segment) > 1 && segment[0] == 'v' && unicode.IsDigit(rune(segment[1])) && len(segment) <= 10:
		return false
	default:
		return !numberedWords[segment]
	}
}

var numberedWords = map[string]bool{
	"oauth1": true, "oauth2": true, "s3": true, "ec2": true, "k8s": true, "2fa": true, "3ds": true,
	"i18n": true, "base64": true, "ipv4": true, "ipv6": true, "b2b": true, "a2a": true, "e2e": true,
}

// pairValue looks a name up in a query or a form.
func pairValue(pairs, name string) string {
	values, _ := url.ParseQuery(pairs) // the pairs that parse are still there
	return strings.Clone(values.Get(name))
}

// NormalName puts the method of "post /refunds" in capitals, and leaves any other name alone.
func NormalName(name string) string {
	method, rest, _ := strings.Cut(strings.TrimSpace(name), " ")
	if rest = strings.TrimSpace(rest); strings.HasPrefix(rest, "/") {
		return strings.ToUpper(method) + " " + rest
	}
	return name
}
