// Package changes says what a write to a file changes: the rows of a SQLite commit, or the records in a text file.
//
// It is asked while the agent waits in the system call. It only reads the files, and takes no lock.
package changes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
	"github.com/mishap-dev/mishap/tape/redact"
	"github.com/mishap-dev/mishap/tape/touch"
)

const (
	// maxRecords is how many records of one table are counted in one write.
	maxRecords = 1000
	// maxRead bounds the bytes that are compared for one write.
	maxRead = 64 << 20
)

// A Record is one row, line or entry that a write adds, changes or removes.
type Record struct {
	Verb  string // INSERT, UPDATE or DELETE in a database; APPEND or WRITE in a text file
	Table string // in a database
	// Repeatable means that it takes the place of what was there, so that a repeat does no harm.
	Repeatable bool
	// Uncounted says why the record stands for a change that is not counted, if it does.
	Uncounted string

	part   string // see [event.Request]
	sole   bool   // see [event.Request]
	adds   bool   // to a number or a text that was there
	sql    string // a statement that would do the same
	fields []field
	// row is all that the changed row then holds, and was all that it held. They are nil for a new one.
	row, was []field
}

// A field's value is nil, an int64, a float64, a string, a []byte or a json.RawMessage.
type field struct {
	name  string
	value any
}

// Request is the record as the tape has it. Name is what its file is called there.
func (r Record) Request(name string) *event.Request {
	file := touch.Family(name)
	request := &event.Request{
		Peer: event.Store, Wire: event.FileWire, Name: r.Verb + " " + file, Class: event.Write, Resource: name,
		Table: file, Part: r.part, Removes: r.Verb == "DELETE", Sole: r.sole, URL: "file://files/" + url.PathEscape(file),
	}
	if r.Table != "" {
		request.Wire, request.Name, request.Table = event.SQLiteWire, r.Verb+" "+r.Table, file+":"+r.Table
		request.URL += "/" + url.PathEscape(r.Table)
	}
	if r.Repeatable {
		request.Class = event.Idempotent
	}
	body := []byte("{")
	if r.sql != "" {
		body = fmt.Appendf(body, `"sql":%s,`, event.ValueJSON(r.sql))
	}
	if r.Uncounted != "" {
		body = fmt.Appendf(body, `"uncounted":%s,`, event.ValueJSON(r.Uncounted))
	}
	body = append(body, `"values":{`...)
	for _, f := range r.fields {
		body = fmt.Appendf(body, "%s:%s,", event.ValueJSON(redact.FieldName(f.name, r.texts)), event.ValueJSON(shown(f.value)))
	}
	request.Body = append(bytes.TrimSuffix(body, []byte(",")), "}}"...)
	return request
}

func (r Record) texts(yield func(name, text string) bool) {
	for _, f := range r.fields {
		if text, isText := f.value.(string); isText && !yield(f.name, text) {
			return
		}
	}
}

// Contents is all the text and data in the record, also that which is too long or too raw for the tape.
func (r Record) Contents() (contents []byte) {
	for _, f := range r.fields {
		contents = fmt.Appendf(contents, "%s %s\n", f.name, bytesOf(f.value))
	}
	return contents
}

// unstamped is the same for two records that differ only in their ids and times.
func (r Record) unstamped() string {
	var texts []string
	for _, f := range r.fields {
		texts = append(texts, match.Unstamped(match.Value{Field: f.name, Text: string(bytesOf(f.value))}))
	}
	return strings.Join(texts, "\n")
}

func bytesOf(value any) []byte {
	switch v := value.(type) {
	case []byte:
		return v
	case json.RawMessage:
		return v
	}
	return fmt.Append(nil, value)
}

// shown is a value as it goes on the tape.
func shown(value any) any {
	switch v := value.(type) {
	case nil, int64:
		return v
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			return v
		}
	case json.RawMessage:
		if _, readable := event.ValueText(v); readable {
			return v
		}
	}
	return event.StoredValue(bytesOf(value))
}

// limited puts one uncounted record in the place of too many. It keeps the first one's values, to guess the table by.
func limited(records []Record) []Record {
	if len(records) <= maxRecords {
		return records
	}
	records[0].Uncounted = "more than 1,000 records at once"
	return records[:1]
}

func unreadable(what string) Record { return Record{Verb: "WRITE", Uncounted: what} }

// stateField matches the numbers that say where a row stands. They are set, where an amount is added to.
var stateField = regexp.MustCompile(`(?i)(^|_)(status|state|stage|step|phase|priority|id)$|^(is|has)_`)

// An edit is how a row's fields changed.
type edit struct {
	// set has the new values, and added what numbers and texts grew by.
	set, added []field
	// matters means that more changed than a time or a count of attempts, as in a repeated upsert.
	matters bool
}

func editOf(before, after []field) (e edit) {
	for _, f := range after {
		old := valueOf(before, f.name)
		if same(old, f.value) {
			continue
		}
		isUpkeep := match.IsUpkeep(match.Value{Field: f.name, Text: string(bytesOf(f.value))})
		e.matters = e.matters || old == nil || !isUpkeep
		if growth := growthOf(old, f.value); growth != nil && !isUpkeep && !stateField.MatchString(f.name) {
			e.added = append(e.added, field{f.name, growth})
		} else {
			e.set = append(e.set, f)
		}
	}
	return e
}

// growthOf returns what was added to a number or to the end of a text, or nil.
func growthOf(before, after any) any {
	if old, isText := before.(string); isText {
		text, _ := after.(string)
		if rest, grew := strings.CutPrefix(text, old); grew && strings.Contains(old+rest[:min(1, len(rest))], "\n") {
			return rest
		}
	}
	x, wasNumber := number(before)
	y, isNumber := number(after)
	if !wasNumber || !isNumber {
		return nil
	}
	// 149.99 - 100 is 49.99, whatever is left in the last bits.
	const digits = 13
	decimals := digits - int(math.Log10(max(math.Abs(x), math.Abs(y), 1)))
	difference, _ := strconv.ParseFloat(strconv.FormatFloat(y-x, 'f', max(decimals, 0), 64), 64)
	return difference
}

func number(value any) (float64, bool) {
	switch v := value.(type) {
	case int64:
		return float64(v), true
	case float64:
		return v, true
	case string: // as money often is
		n, err := strconv.ParseFloat(v, 64)
		return n, err == nil && strings.Contains(v, ".")
	}
	return 0, false
}

func valueOf(fields []field, name string) any {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.name == name }); i >= 0 {
		return fields[i].value
	}
	return nil
}

func same(a, b any) bool { return (a == nil) == (b == nil) && bytes.Equal(bytesOf(a), bytesOf(b)) }

var (
	labelField  = regexp.MustCompile(`(?i:(^|_)(id|key|name|sku|code|ref|number|order|customer|user|account|item|product))$|Id$|ID$`)
	secretField = regexp.MustCompile(`(?i)hash|salt|seed|pass|pw|secret|token`)
)

// labels are the fields that a change leaves as they are, and that are named as if they told its row from others. With none
// such and no key, it is the first text. The rest of the row stays off the tape.
func labels(before, after []field, hasKey bool) []field {
	const longest = 100
	texts := slices.DeleteFunc(slices.Clone(after), func(f field) bool {
		text, isText := f.value.(string)
		return !isText || len(text) > longest || !same(f.value, valueOf(before, f.name)) ||
			match.IsUpkeep(match.Value{Field: f.name, Text: text}) || secretField.MatchString(f.name)
	})
	named := slices.DeleteFunc(slices.Clone(texts), func(f field) bool { return !labelField.MatchString(f.name) })
	if len(named) > 0 || hasKey {
		return named
	}
	return texts[:min(1, len(texts))]
}
