package tape

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/mishap-dev/mishap/tape/event"
)

// splitURL cuts a URL into host, path and query, without allocating.
func splitURL(address string) (host, path, query string) {
	address, _, _ = strings.Cut(address, "#")
	path, query, _ = strings.Cut(address, "?")
	if _, rest, absolute := strings.Cut(path, "://"); absolute && !strings.HasPrefix(path, "/") {
		host, path = rest, ""
		if slash := strings.IndexByte(rest, '/'); slash >= 0 {
			host, path = rest[:slash], rest[slash:]
		}
		host = host[strings.LastIndexByte(host, '@')+1:]
	}
	if path == "" {
		path = "/"
	}
	return host, path, query
}

// routeName names a plain HTTP call, the same for every order or customer.
func routeName(method, path string) string {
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
	if strings.ContainsAny(segment, "@%") || IsPlaceholder(segment) {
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

// Tool returns the rule for a request, or nil. Of several that match, the one
// with the fewest wildcards wins, and then the first.
func (r Rules) Tool(request *event.Request) *Tool {
	if len(r.Tools) == 0 {
		return nil
	}
	_, path, _ := splitURL(request.URL)
	var best *Tool
	for i := range r.Tools {
		tool := &r.Tools[i]
		if !tool.matches(request, path) {
			continue
		}
		if best == nil || strings.Count(tool.Name, "*") < strings.Count(best.Name, "*") {
			best = tool
		}
	}
	return best
}

func (t *Tool) matches(request *event.Request, path string) bool {
	if t.Name == request.Name {
		return true
	}
	method, pattern, ok := strings.Cut(t.Name, " ")
	return ok && request.Wire == "" && strings.EqualFold(method, request.Method) && pathMatches(pattern, path)
}

func pathMatches(pattern, path string) bool {
	pattern, path = strings.Trim(pattern, "/ "), strings.Trim(path, "/")
	for {
		want, patternRest, patternGoesOn := strings.Cut(pattern, "/")
		got, pathRest, pathGoesOn := strings.Cut(path, "/")
		if want != got && (want != "*" || got == "") || patternGoesOn != pathGoesOn {
			return false
		}
		if !patternGoesOn {
			return true
		}
		pattern, path = patternRest, pathRest
	}
}

func isForm(request *event.Request) bool {
	return strings.HasPrefix(request.Header.Get("Content-Type"), "application/x-www-form-urlencoded") &&
		!strings.HasPrefix(view(request.Body), "{") // curl calls JSON a form unless it is told otherwise
}

// pairValue looks a name up in a query or a form.
func pairValue(pairs, name string) string {
	values, _ := url.ParseQuery(pairs) // the pairs that parse are still there
	return strings.Clone(values.Get(name))
}
