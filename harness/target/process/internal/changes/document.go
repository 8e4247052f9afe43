package changes

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/mishap-dev/mishap/tape/touch"
)

// document compares a JSON file with what it was. One that is not yet whole has no records.
func (t Text) document() (records []Record, isDocument bool) {
	named := t.extension() == ".json"
	if t.Old == nil && t.Offset > 0 && (!named || t.After.Size() > maxRead) {
		return nil, false
	}
	data := contents(t.After)
	now, old := gjson.ParseBytes(data), gjson.ParseBytes(contents(t.Old))
	firstLine, rest, _ := bytes.Cut(data, []byte("\n"))
	switch {
	case !gjson.ValidBytes(data):
		return nil, named && !isObject(firstLine)
	case t.Offset > 0 && gjson.ValidBytes(data[:t.Offset]):
		return nil, true // only the last line's end is new
	case !named && now.IsObject() && len(rest) == 0:
		return nil, false // the first of many lines
	case t.standsAlone() && !old.Exists():
		return []Record{{Verb: "WRITE", fields: fieldsOfEntry(now)}}, true
	}
	return entries(old, now, nil), true
}

// entries takes each element of an array for a row, and the plain members of each object. Under are the made-up keys on the way.
// The other keys name the document's parts, such as shop.refunds.
func entries(old, now gjson.Result, under []field) (records []Record) {
	if now.IsArray() {
		return elements(old, now, under)
	}
	had := old.Map()
	var before, after []field
	for key, value := range now.ForEach {
		switch {
		case value.Type != gjson.JSON:
			before, after = append(before, field{key.Str, scalar(had[key.Str])}), append(after, field{key.Str, scalar(value)})
		case value.Raw == had[key.Str].Raw:
		case touch.Family(key.Str) != key.Str:
			records = append(records, entries(had[key.Str], value, []field{{"entry", key.Str}})...)
		default:
			for _, r := range entries(had[key.Str], value, under) {
				r.part = strings.TrimSuffix(key.Str+"."+r.part, ".")
				records = append(records, r)
			}
		}
	}
	if !old.Exists() && len(after) > 0 {
		return append(records, Record{Verb: "WRITE", fields: slices.Concat(after, under)})
	}
	return append(records, edited(before, after, under)...)
}

// edited returns the record of a row that has changed, if it has.
func edited(before, after, under []field) []Record {
	e := editOf(before, after)
	if !e.matters {
		return nil
	}
	isNew := slices.ContainsFunc(e.set, func(f field) bool { return valueOf(before, f.name) == nil })
	fields := slices.Concat(e.added, e.set, under)
	if !isNew {
		fields = append(fields, labels(before, after, len(under) > 0)...)
	}
	return []Record{{
		Verb: "WRITE", Repeatable: len(e.added) == 0 && !isNew, adds: len(e.added) > 0, fields: fields,
		row: slices.Concat(after, under), was: slices.Concat(before, under),
	}}
}

func elements(old, now gjson.Result, under []field) (records []Record) {
	text := func(element gjson.Result) string { return string(pretty.Ugly([]byte(element.Raw))) }
	var before []gjson.Result
	if old.IsArray() {
		before = old.Array()
	}
	had := map[string]int{}
	for _, element := range before {
		had[text(element)]++
	}
	after := now.Array()
	for i, element := range after {
		if had[text(element)]--; had[text(element)] >= 0 {
			continue
		}
		if len(after) == len(before) && element.IsObject() && (i == 0 || after[i-1].Raw != before[i].Raw) {
			records = append(records, entries(before[i], element, under)...) // changed in its place, and not moved up
		} else {
			records = append(records, Record{Verb: "WRITE", fields: slices.Concat(fieldsOfEntry(element), under)})
		}
	}
	return records
}

func fieldsOfEntry(entry gjson.Result) (fields []field) {
	if !entry.IsObject() {
		return []field{{"text", scalar(entry)}}
	}
	for key, value := range entry.ForEach {
		fields = append(fields, field{key.Str, scalar(value)})
	}
	return fields
}

func scalar(value gjson.Result) any {
	const exact = 1 << 53 // above it, a float loses digits
	switch {
	case value.Type == gjson.Null:
		return nil
	case value.Type == gjson.String:
		return value.Str
	case value.Type == gjson.Number && value.Num < exact:
		return value.Num
	}
	return json.RawMessage(pretty.Ugly([]byte(value.Raw)))
}
