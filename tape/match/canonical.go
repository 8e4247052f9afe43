// Package match decides whether two requests are the same call, and says where they differ.
package match

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A Matcher decides whether two requests are the same call. It is safe for concurrent use.
type Matcher struct {
	fields   fieldPaths
	query    []string
	patterns []*regexp.Regexp
}

// New returns a matcher that overlooks what is volatile, and what ignore lists.
func New(ignore tape.Ignore) (*Matcher, error) {
	patterns, err := scan.CompilePatterns("ignore: patterns", ignore.Patterns)
	if err != nil {
		return nil, err
	}
	m := &Matcher{query: ignore.Query, patterns: patterns}
	for _, field := range ignore.Fields {
		m.fields = append(m.fields, strings.Split(field, "."))
	}
	return m, nil
}

// Canonical returns a text that is equal for requests that are the same call.
// Headers are no part of it.
func (m *Matcher) Canonical(request *event.Request) string {
	c := m.canonical(request)
	return c.method + " " + c.host + c.path + "?" + c.query + "\n" + c.body
}

// Text returns the canonical form of any text or JSON.
func (m *Matcher) Text(text string) string {
	if value, ok := parseJSON(strings.TrimPrefix(text, scan.ByteOrderMark)); ok {
		return scan.View(m.appendValue(make([]byte, 0, len(text)), "", value, m.fields))
	}
	return m.mask(text)
}

// A canonicalRequest has its query, and a form, as a JSON object.
type canonicalRequest struct{ method, host, path, query, body string }

func (m *Matcher) canonical(request *event.Request) canonicalRequest {
	host, path, query := scan.SplitURL(request.URL)
	c := canonicalRequest{
		method: strings.ToUpper(request.Verb()),
		host:   strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(host), ":443"), ":80"),
		path:   m.mask(unescape(path, url.PathUnescape)),
		query:  "{}",
	}
	if query != "" {
		c.query = m.pairs(query, func(name, value string) bool {
			// Credentials say who asks, not what. Elsewhere, key= may well name a record.
			return slices.Contains(m.query, name) ||
				name == "key" && event.IsPlaceholder(value) && isGoogleAPI(host, path)
		})
	}
	body := scan.View(wire.ProtocolOf(request).Essence(request.Body))
	switch {
	case request.IsForm():
		c.body = m.pairs(body, func(name, _ string) bool {
			_, ignored := m.fields.enter(name)
			return ignored
		})
	case strings.HasPrefix(body, "--") && strings.HasPrefix(request.Header.Get("Content-Type"), "multipart/"):
		boundary, _, _ := strings.Cut(body, "\r\n")
		c.body = m.mask(strings.ReplaceAll(body, boundary, "--<boundary>"))
	default:
		c.body = m.Text(body)
	}
	return c
}

// isGoogleAPI knows the hosts that take a key in the query, and their style of path behind a gateway.
func isGoogleAPI(host, path string) bool {
	return strings.HasSuffix(host, ".googleapis.com") || strings.Contains(path, "/models")
}

// pairs turns a query or a form into a JSON object. A repeated name keeps the order of its values.
func (m *Matcher) pairs(encoded string, ignored func(name, value string) bool) string {
	var members []member
	for pair := range strings.SplitSeq(encoded, "&") {
		name, value, _ := strings.Cut(pair, "=")
		name, value = unescape(name, url.QueryUnescape), unescape(value, url.QueryUnescape)
		if pair != "" && !ignored(name, value) {
			members = append(members, member{name, gjson.Result{Type: gjson.String, Str: value}})
		}
	}
	return scan.View(m.appendMembers(nil, members, nil))
}

func unescape(s string, decode func(string) (string, error)) string {
	if plain, err := decode(s); err == nil {
		return plain
	}
	return s
}

// parseJSON parses an object or an array.
func parseJSON(text string) (gjson.Result, bool) {
	text = strings.TrimSpace(text)
	if first := scan.ByteAt(text, 0); first != '{' && first != '[' || !scan.IsJSON(text) {
		return gjson.Result{}, false
	}
	return gjson.Parse(text), true
}

type member struct {
	name  string
	value gjson.Result
}

// membersOf lists an object's members, or an array's elements by their index.
func membersOf(value gjson.Result) []member {
	members := make([]member, 0, 4)
	value.ForEach(func(key, item gjson.Result) bool {
		if key.Type != gjson.String {
			key.Str = strconv.Itoa(len(members))
		}
		members = append(members, member{key.Str, item})
		return true
	})
	return members
}

func (m *Matcher) appendValue(dst []byte, name string, value gjson.Result, fields fieldPaths) []byte {
	switch {
	case value.IsObject():
		return m.appendMembers(dst, membersOf(value), fields)
	case value.IsArray():
		dst = append(dst, '[')
		for _, element := range membersOf(value) {
			if inner, ignored := fields.enter(element.name); !ignored {
				dst = append(m.appendValue(dst, name, element.value, inner), ',')
			}
		}
		return append(trimComma(dst), ']')
	}
	if mask := volatileValue(name, cmp.Or(value.Str, value.Raw)); mask != "" {
		return appendExactly(dst, mask)
	}
	if value.Type != gjson.String {
		return append(dst, value.Raw...)
	}
	// A tool's arguments and results are JSON inside a string.
	if inner, ok := parseJSON(value.Str); ok {
		return appendExactly(dst, scan.View(m.appendValue(nil, name, inner, fields)))
	}
	return appendExactly(dst, m.mask(value.Str))
}

func (m *Matcher) appendMembers(dst []byte, members []member, fields fieldPaths) []byte {
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	dst = append(dst, '{')
	for _, member := range members {
		inner, ignored := fields.enter(member.name)
		if ignored {
			continue
		}
		if dst = append(appendExactly(dst, member.name), ':'); isProtocolID(member.name, members) {
			dst = appendExactly(dst, someID)
		} else {
			dst = m.appendValue(dst, member.name, member.value, inner)
		}
		dst = append(dst, ',')
	}
	return append(trimComma(dst), '}')
}

func trimComma(dst []byte) []byte {
	if dst[len(dst)-1] == ',' {
		return dst[:len(dst)-1]
	}
	return dst
}

// isProtocolID reports whether a member is the id of a JSON-RPC message, a tool call or an answer.
func isProtocolID(name string, siblings []member) bool {
	switch name {
	case "tool_call_id", "tool_use_id", "toolUseId", "previous_response_id", "previous_message_id":
		return true
	case "id", "call_id":
		return slices.ContainsFunc(siblings, func(s member) bool {
			return s.name == "jsonrpc" || s.name == "function" && s.value.IsObject() ||
				s.name == "type" && slices.Contains(protocolItems, s.value.Str)
		})
	}
	return false
}

var protocolItems = []string{"tool_use", "function_call", "function_call_output", "item_reference", "reasoning"}

// fieldPaths are the ignored fields, as seen from some value inside a body.
type fieldPaths [][]string

func (paths fieldPaths) enter(name string) (inner fieldPaths, ignored bool) {
	for _, path := range paths {
		if path[0] != name && path[0] != "*" {
			continue
		}
		if len(path) == 1 {
			return nil, true
		}
		inner = append(inner, path[1:])
	}
	return inner, false
}

// appendExactly quotes s so that different strings stay different, even where they are not UTF-8.
func appendExactly(dst []byte, s string) []byte {
	quoted, err := jsontext.AppendQuote(dst, s)
	if err != nil {
		quoted, _ = jsontext.AppendQuote(dst, strconv.Quote(s)) // that is valid UTF-8
	}
	return quoted
}
