package changes

import (
	"slices"
	"strconv"
)

// oldRows are the lines of CSV or JSON that a file no longer has.
type oldRows [][]field

func (t Text) replacedRows(old, now []line) (rows oldRows) {
	kept, header := map[string]bool{}, t.header()
	for _, line := range now {
		kept[string(line.text)] = true
	}
	for _, line := range old {
		if !kept[string(line.text)] && len(rows) < maxRecords && (t.separator() != 0 || isObject(line.text)) {
			rows = append(rows, withNumbers(t.fieldsOf(line.text, header)))
		}
	}
	return rows
}

// editIn reports whether a row is one of these, either with something added to a number or only spelled anew. The latter has no record.
func (rows oldRows) editIn(fields []field) (records []Record, isEdit bool) {
	if len(rows) == 0 || len(fields) < 2 {
		return nil, false
	}
	after := withNumbers(fields)
	for _, before := range rows {
		if len(before) != len(after) || !isSameRow(before, after) {
			continue
		}
		records = edited(before, after, nil)
		return records, textOf(before) == textOf(after) || len(records) > 0 && records[0].adds
	}
	return nil, false
}

// isSameRow goes by the fields that are named like a key, or else by the first.
func isSameRow(before, after []field) bool {
	keys := slices.DeleteFunc(slices.Clone(after), func(f field) bool { return !labelField.MatchString(f.name) })
	if len(keys) == 0 {
		keys = after[:1]
	}
	return !slices.ContainsFunc(keys, func(f field) bool { return !same(f.value, valueOf(before, f.name)) })
}

// withNumbers reads the cells that hold an amount. A key stays text.
func withNumbers(fields []field) []field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		text, _ := f.value.(string)
		n, err := strconv.ParseFloat(text, 64)
		if err == nil && i > 0 && !labelField.MatchString(f.name) {
			fields[i].value = n
		}
	}
	return fields
}
