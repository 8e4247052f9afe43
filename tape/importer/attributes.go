package importer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxNesting bounds how deep an attribute is followed.
const maxNesting = 16

// attributes are those of a span or an event, each as plain JSON.
type attributes map[string]gjson.Result

func readAttributes(lists ...gjson.Result) attributes {
	a := attributes{}
	for _, list := range lists {
		for key, pair := range list.ForEach {
			if list.IsObject() { // some exporters write a plain object
				a[key.Str] = pair
			} else if value := pair.Get("value"); value.IsObject() {
				a[pair.Get("key").Str] = gjson.Parse(plain(value, 0))
			} else { // as Jaeger has it
				a[pair.Get("key").Str] = value
			}
		}
	}
	return a
}

// plain turns OTLP's typed value into JSON.
func plain(value gjson.Result, depth int) string {
	if !value.IsObject() || depth > maxNesting {
		return "null"
	}
	for kind, inner := range value.ForEach {
		var parts []string
		switch kind.Str {
		case "arrayValue", "array_value":
			for _, item := range inner.Get("values").ForEach {
				parts = append(parts, plain(item, depth+1))
			}
			return "[" + strings.Join(parts, ",") + "]"
		case "kvlistValue", "kvlist_value":
			for _, pair := range inner.Get("values").ForEach {
				parts = append(parts, string(quote(nil, pair.Get("key").Str))+":"+plain(pair.Get("value"), depth+1))
			}
			return "{" + strings.Join(parts, ",") + "}"
		case "intValue", "int_value":
			return strconv.FormatInt(inner.Int(), 10)
		}
		if inner.Type != gjson.Null {
			return inner.Raw
		}
	}
	return "null"
}

// fill adds what is not there yet.
func (a attributes) fill(other attributes) {
	for key, value := range other {
		if value.Type != gjson.Null && a[key].String() == "" {
			a[key] = value
		}
	}
}

// text returns the first of these attributes that is not empty.
func (a attributes) text(keys ...string) string {
	for _, key := range keys {
		if text := a[key].String(); text != "" {
			return text
		}
	}
	return ""
}

// json returns the first of these attributes that is there: as it stands, as
// JSON in a string, or flattened into keys such as "prefix.0.role".
func (a attributes) json(keys ...string) gjson.Result {
	for _, key := range keys {
		if value := unquote(a[key]); value.String() != "" {
			return value
		}
		if flat := a.under(key + "."); len(flat) > 0 {
			return gjson.Parse(flat.nest(0))
		}
	}
	return gjson.Result{}
}

// first returns the first of these attributes that is not null.
func (a attributes) first(keys ...string) gjson.Result {
	for _, key := range keys {
		if value := a[key]; value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

func (a attributes) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return a[key].Exists() })
}

func textValue(text string) gjson.Result {
	return gjson.Result{Type: gjson.String, Str: text, Raw: string(quote(nil, text))}
}

// parseTime reads RFC 3339, also with a space for its T or with no zone, which is UTC. It returns zero for all else.
func parseTime(value gjson.Result) time.Time {
	text := strings.Replace(value.Str, " ", "T", 1)
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t, _ = time.Parse("2006-01-02T15:04:05", text)
	}
	return t
}

// unquote returns the object or array that a string holds, or else the value itself.
func unquote(value gjson.Result) gjson.Result {
	if text := strings.TrimSpace(value.Str); text != "" && (text[0] == '{' || text[0] == '[') && gjson.Valid(text) {
		return gjson.Parse(text)
	}
	return value
}

func (a attributes) under(prefix string) attributes {
	var found attributes
	for key, value := range a {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			if found == nil {
				found = attributes{}
			}
			found[rest] = value
		}
	}
	return found
}

// nest turns dotted keys into JSON, in which numbered members make an array.
func (a attributes) nest(depth int) string {
	if value, leaf := a[""]; leaf || depth > maxNesting {
		return cmp.Or(value.Raw, "null")
	}
	groups, numbered := map[string]attributes{}, attributes{}
	for key, value := range a {
		head, rest, _ := strings.Cut(key, ".")
		if groups[head] == nil {
			groups[head] = attributes{}
		}
		groups[head][rest] = value
		if _, err := strconv.Atoi(head); err == nil {
			numbered[head] = value
		}
	}
	var parts []string
	if len(numbered) == 0 {
		for _, head := range slices.Sorted(maps.Keys(groups)) {
			parts = append(parts, string(quote(nil, head))+":"+groups[head].nest(depth+1))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	byNumber := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	for _, head := range slices.SortedFunc(maps.Keys(numbered), byNumber) {
		parts = append(parts, groups[head].nest(depth+1))
	}
	return "[" + strings.Join(parts, ",") + "]"
}
