package match

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Value is a scalar and the name of the field that holds it, however deep.
type Value struct{ Field, Text string }

// equals compares numbers as numbers, since tools rewrite 4 as "4.00".
func (v Value) equals(other Value) bool {
	if v.Text == other.Text {
		return true
	}
	a, errA := strconv.ParseFloat(v.Text, 64)
	b, errB := strconv.ParseFloat(other.Text, 64)
	const exact = 1 << 53 // above it, different ids round to one float
	return errA == nil && errB == nil && a == b && a < exact
}

// Values are the scalars of one call or text.
type Values []Value

// Has reports whether the value is there, in the same field.
func (vs Values) Has(v Value) bool {
	return slices.ContainsFunc(vs, func(w Value) bool { return w.Field == v.Field && w.equals(v) })
}

// HasAnywhere reports whether any field holds the value.
func (vs Values) HasAnywhere(v Value) bool { return slices.ContainsFunc(vs, v.equals) }

// HasField reports whether any value is in the field.
func (vs Values) HasField(field string) bool {
	return slices.ContainsFunc(vs, func(w Value) bool { return w.Field == field })
}

// MaxDepth bounds the cost of a body that is nested absurdly deep.
const MaxDepth = 32

func (vs Values) addJSON(field string, json gjson.Result, depth int) Values {
	if json.Type != gjson.JSON {
		return append(vs, Value{field, json.String()})
	}
	if depth == MaxDepth {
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

func (vs Values) addForm(text string) Values {
	form, _ := url.ParseQuery(text) // what can be parsed is still returned
	for field, texts := range form {
		for _, text := range texts {
			vs = append(vs, Value{field, text})
		}
	}
	return vs
}

// FormValues lists the values of a form or query.
func FormValues(text string) Values { return Values{}.addForm(text) }

// JSONValues lists the scalars of a JSON text.
func JSONValues(text string) Values { return Values{}.addJSON("", gjson.Parse(text), 0) }

// Arguments returns the JSON that a tool call carries.
func Arguments(r *event.Request) gjson.Result {
	if r.Wire == "mcp" {
		return gjson.GetBytes(r.Body, "params.arguments")
	}
	return gjson.ParseBytes(r.Body)
}

// SentValues lists what a tool call carries in its body, query and path.
func SentValues(r *event.Request) Values {
	var vs Values
	if json := Arguments(r); json.Type == gjson.JSON {
		vs = vs.addJSON("", json, 0)
	} else if r.Wire == "" {
		vs = vs.addForm(string(r.Body))
	}
	if u, err := url.Parse(r.URL); err == nil && r.Wire == "" {
		vs = vs.addForm(u.RawQuery)
		for segment := range strings.SplitSeq(strings.Trim(u.Path, "/"), "/") {
			vs = append(vs, Value{Text: segment})
		}
	}
	return vs
}
