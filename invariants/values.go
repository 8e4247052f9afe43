package invariants

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// A value is a scalar and the name of the field that holds it, however deep.
type value struct{ field, text string }

// equals compares numbers as numbers, since tools rewrite 4 as "4.00".
func (v value) equals(other value) bool {
	if v.text == other.text {
		return true
	}
	a, errA := strconv.ParseFloat(v.text, 64)
	b, errB := strconv.ParseFloat(other.text, 64)
	const exact = 1 << 53 // above it, different ids round to one float
	return errA == nil && errB == nil && a == b && a < exact
}

type values []value

// has reports whether the value is there, in the same field.
func (vs values) has(v value) bool {
	return slices.ContainsFunc(vs, func(w value) bool { return w.field == v.field && w.equals(v) })
}

// hasAnywhere reports whether any field holds the value.
func (vs values) hasAnywhere(v value) bool { return slices.ContainsFunc(vs, v.equals) }

func (vs values) hasField(field string) bool {
	return slices.ContainsFunc(vs, func(w value) bool { return w.field == field })
}

// maxDepth bounds the cost of a body that is nested absurdly deep.
const maxDepth = 32

func (vs values) addJSON(field string, json gjson.Result, depth int) values {
	if json.Type != gjson.JSON {
		return append(vs, value{field, json.String()})
	}
	if depth == maxDepth {
		return vs
	}
	for key, child := range json.ForEach {
		if key.Type == gjson.String {
			field = key.Str
		}
		vs = vs.addJSON(field, child, depth+1)
	}
	return vs
}

func (vs values) addForm(text string) values {
	form, _ := url.ParseQuery(text) // what can be parsed is still returned
	for field, texts := range form {
		for _, text := range texts {
			vs = append(vs, value{field, text})
		}
	}
	return vs
}

func jsonValues(text string) values { return values{}.addJSON("", gjson.Parse(text), 0) }

// arguments returns the JSON that a tool call carries.
func arguments(r *event.Request) gjson.Result {
	if r.Wire == "mcp" {
		return gjson.GetBytes(r.Body, "params.arguments")
	}
	return gjson.ParseBytes(r.Body)
}

// sentValues lists what a tool call carries in its body, query and path.
func sentValues(r *event.Request) values {
	var vs values
	if json := arguments(r); json.Type == gjson.JSON {
		vs = vs.addJSON("", json, 0)
	} else if r.Wire == "" {
		vs = vs.addForm(string(r.Body))
	}
	if u, err := url.Parse(r.URL); err == nil && r.Wire == "" {
		vs = vs.addForm(u.RawQuery)
		for segment := range strings.SplitSeq(strings.Trim(u.Path, "/"), "/") {
			vs = append(vs, value{text: segment})
		}
	}
	return vs
}
