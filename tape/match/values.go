package match

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A Value is one scalar of a call's arguments.
type Value struct {
	// Place is "path", "query.page" or "body.items.0.price", and Field the last name in it: "price".
	Place, Field string
	Text         string
}

// Equal compares numbers as numbers, since tools rewrite 4 as "4.00".
func Equal(a, b string) bool {
	if a == b {
		return true
	}
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	const exact = 1 << 53 // above it, different ids round to one float
	return errA == nil && errB == nil && x == y && x < exact
}

// Values are scalars, in the order in which they were sent.
type Values []Value

// Has reports whether the value is there, in the same field.
func (vs Values) Has(v Value) bool {
	return slices.ContainsFunc(vs, func(w Value) bool { return w.Field == v.Field && Equal(w.Text, v.Text) })
}

// HasAnywhere reports whether any field holds the value.
func (vs Values) HasAnywhere(v Value) bool {
	return slices.ContainsFunc(vs, func(w Value) bool { return Equal(w.Text, v.Text) })
}

// HasField reports whether any value is in a field of this name.
func (vs Values) HasField(field string) bool {
	return slices.ContainsFunc(vs, func(w Value) bool { return w.Field == field })
}

// SentValues lists what a tool call carries. In plain HTTP, its path and query are arguments too.
func SentValues(r *event.Request) (vs Values) {
	if r.Wire == "" {
		_, path, query := scan.SplitURL(r.URL)
		for segment := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
			vs = append(vs, Value{Place: "path", Text: unescape(segment, url.PathUnescape)})
		}
		vs = vs.addForm("query", query)
	}
	arguments := wire.Arguments(r)
	if isJSON(arguments) {
		return vs.addJSON(Value{Place: "body"}, gjson.Parse(arguments), 0)
	}
	return vs.addForm("body", arguments)
}

// InWords adds the words of each text, for a line of a file, whose values are not set apart.
func (vs Values) InWords() Values {
	for _, v := range vs {
		words := wordsOf(v.Text)
		for i, word := range words {
			if len(words) > 1 {
				vs = append(vs, Value{v.Place + "." + strconv.Itoa(i), v.Field, strings.TrimRight(word, ".")})
			}
		}
	}
	return vs
}

// JSONValues lists the values in JSON text, which may have been cut.
func JSONValues(text string) Values {
	return Values{}.addJSON(Value{Place: "body"}, gjson.Parse(text), 0)
}

// Field returns the argument at a dotted path, as rules name it: in the body or else in the query.
func Field(r *event.Request, path string) (text string, found bool) {
	if text, found = fieldIn(wire.Arguments(r), path); found || r.Wire != "" {
		return text, found
	}
	_, _, query := scan.SplitURL(r.URL)
	return fieldIn(query, path)
}

func fieldIn(arguments, path string) (text string, found bool) {
	if isJSON(arguments) {
		value := gjson.Get(arguments, path)
		return value.String(), value.Exists()
	}
	form, _ := url.ParseQuery(arguments) // what parses is still there
	return form.Get(path), form.Has(path)
}

// Fields lists the dotted paths of a call's arguments, and of the objects and lists that hold them.
func Fields(r *event.Request) (paths []string) {
	for _, v := range SentValues(r) {
		path, ok := strings.CutPrefix(v.Place, "body.")
		for ok {
			paths = append(paths, path)
			dot := strings.LastIndexByte(path, '.')
			path, ok = path[:max(dot, 0)], dot > 0
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// isJSON also takes JSON that has been cut.
func isJSON(text string) bool { return gjson.Parse(text).Type == gjson.JSON || scan.IsJSON(text) }

func (vs Values) addJSON(at Value, json gjson.Result, depth int) Values {
	const maxDepth = 32 // bounds the cost of a body that is nested absurdly deep
	if json.Type != gjson.JSON {
		at.Text = json.String()
		return append(vs, at)
	}
	if depth == maxDepth {
		return vs
	}
	for key, child := range json.ForEach {
		inner := Value{Place: at.Place + "." + key.String(), Field: at.Field}
		if key.Type == gjson.String {
			inner.Field = key.Str
		}
		vs = vs.addJSON(inner, child, depth+1)
	}
	return vs
}

func (vs Values) addForm(place, form string) Values {
	for pair := range strings.SplitSeq(form, "&") {
		fields, _ := url.ParseQuery(pair) // what does not parse holds no value
		for name, texts := range fields {
			vs = append(vs, Value{place + "." + name, name, texts[0]})
		}
	}
	return vs
}

// CanonicalValues lists a call's query and arguments as matching sees them: masked, and without what it ignores.
func (m *Matcher) CanonicalValues(r *event.Request) Values {
	c := m.canonical(r)
	vs := Values{}.addJSON(Value{Place: "query"}, gjson.Parse(c.query), 0)
	if arguments := wire.ProtocolOf(r).Arguments([]byte(c.body)); scan.IsJSON(arguments) {
		return vs.addJSON(Value{Place: "body"}, gjson.Parse(arguments), 0)
	}
	return vs
}
