package changes

import (
	"bytes"
	"encoding/csv"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// A Text is a write to a file that is no database.
type Text struct {
	Name string
	// Old is what the write takes the place of: the file as it was before it was emptied, replaced or written over.
	// It is nil for an append.
	Old   Image
	After Image
	// Offset is where the written bytes begin. They end with the file, unless it is written over.
	Offset int64
}

// Records returns those that the write completes. There are none if the file is binary.
func (t Text) Records() []Record {
	if t.Old != nil && max(t.Old.Size(), t.After.Size()) > maxRead || t.After.Size()-t.Offset > maxRead {
		return []Record{unreadable("more than 64 MB of text at once")}
	}
	if first := bytes.TrimSpace(t.head()); !t.holdsLines() && len(first) > 0 && (first[0] == '{' || first[0] == '[') {
		if records, isDocument := t.document(); isDocument {
			return t.markSole(limited(records))
		}
	}
	if t.standsAlone() {
		return t.whole()
	}
	return t.markSole(limited(t.lines()))
}

// markSole finds the records that a file holds only once after it has been written anew. An agent that starts
// again may write its file from memory, and so put back one by one what was there.
func (t Text) markSole(records []Record) []Record {
	if len(records) == 0 || t.Old == nil || t.Old.Size() == 0 {
		return records
	}
	var all []Record
	if document := contents(t.After); !t.holdsLines() && gjson.ValidBytes(document) {
		all = entries(gjson.Result{}, gjson.ParseBytes(document), nil)
	} else {
		all = Text{Name: t.Name, After: t.After}.lines()
	}
	alike := map[string]int{}
	for _, r := range all {
		alike[r.unstamped()]++
	}
	for i, r := range records {
		records[i].sole = !r.adds && alike[r.unstamped()] == 1
	}
	return records
}

func (t Text) extension() string { return strings.ToLower(path.Ext(t.Name)) }

func (t Text) holdsLines() bool {
	return slices.Contains([]string{".jsonl", ".ndjson", ".csv", ".tsv", ".log"}, t.extension())
}

// standsAlone reports whether the file is one of many with made-up names, as in an outbox.
func (t Text) standsAlone() bool { return touch.Family(t.Name) != t.Name && !t.holdsLines() }

func (t Text) head() []byte {
	const size = 4096
	return readAt(t.After, 0, min(t.After.Size(), size))
}

func contents(file Image) []byte {
	if file == nil {
		return nil
	}
	return readAt(file, 0, file.Size())
}

// whole takes all that is written for one record, unless it only goes on with a line.
func (t Text) whole() []Record {
	data, old := readAt(t.After, t.Offset, t.After.Size()-t.Offset), contents(t.Old)
	if t.lineStart(t.Offset) < t.Offset || !isText(data) || bytes.Contains(old, data) || !hasWords(data) {
		return nil
	}
	grows := bytes.HasPrefix(contents(t.After), old)
	if grows && int64(len(old)) > t.Offset {
		data = data[int64(len(old))-t.Offset:]
	}
	return []Record{{Verb: "WRITE", Repeatable: !grows, fields: fieldsOfLine(bytes.TrimSpace(data))}}
}

// isText allows for a character that a buffer has cut.
func isText(data []byte) bool { return event.IsText(bytes.ToValidUTF8(data, nil)) }

func hasWords(line []byte) bool {
	return bytes.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// lineStart finds the beginning of the line that has an offset.
func (t Text) lineStart(offset int64) int64 {
	const step = 4096
	for end := offset; end > 0; end -= step {
		from := max(end-step, 0)
		if i := bytes.LastIndexByte(readAt(t.After, from, end-from), '\n'); i >= 0 {
			return from + int64(i) + 1
		}
	}
	return 0
}

// recordStart goes further back where the write ends a CSV field that has several lines.
func (t Text) recordStart() int64 {
	start := t.lineStart(t.Offset)
	for at := start; t.separator() != 0 && start-at < event.MaxStoredValue; at = t.lineStart(at - 1) {
		if bytes.Count(readAt(t.After, at, t.After.Size()-at), []byte(`"`))%2 == 0 {
			return at
		} else if at == 0 {
			break
		}
	}
	return start
}

// lines returns those that the write ends, and that the file did not have.
func (t Text) lines() (records []Record) {
	start, old := t.recordStart(), contents(t.Old)
	if t.Old != nil {
		start = 0 // what earlier writes have put back is to be counted too
	}
	data := readAt(t.After, start, t.After.Size()-start)
	if !isText(data) {
		return nil
	}
	had, oldLines, lines := map[string]int{}, t.split(old), t.split(data)
	for _, line := range oldLines {
		had[string(line.text)]++
	}
	grows := len(lines) > len(oldLines)
	header, replaced := t.header(), t.replacedRows(oldLines, lines)
	for _, line := range lines {
		if had[string(line.text)]--; had[string(line.text)] >= 0 || start+line.end <= t.Offset {
			continue
		}
		fields := t.fieldsOf(line.text, header)
		if edits, isEdit := replaced.editIn(fields); isEdit {
			for _, edit := range edits {
				edit.Verb = t.verb()
				records = append(records, edit)
			}
		} else if fields != nil {
			records = append(records, Record{Verb: t.verb(), Repeatable: !grows, fields: fields})
		}
	}
	return records
}

// verb is the same for the lines of a file named .json as for its first, which passes for a document.
func (t Text) verb() string {
	if t.extension() == ".json" {
		return "WRITE"
	}
	return "APPEND"
}

// A line knows the offset from which it is whole.
type line struct {
	text []byte
	end  int64
}

// split leaves out a last line that a buffer may have cut. JSON is whole with its last bracket.
func (t Text) split(data []byte) (lines []line) {
	var text []byte
	var end int64
	for part := range bytes.Lines(data) {
		text, end = append(text, part...), end+int64(len(part))
		if t.separator() != 0 && bytes.Count(text, []byte(`"`))%2 == 1 {
			continue // a quoted field goes on
		}
		trimmed := bytes.TrimSpace(text)
		switch {
		case isObject(trimmed):
			lines = append(lines, line{trimmed, end - int64(len(text)-len(bytes.TrimRight(text, " \t\r\n")))})
		case hasWords(text) && (text[len(text)-1] == '\n' || t.isWrittenAtOnce()):
			lines = append(lines, line{trimmed, end})
		}
		text = nil
	}
	return lines
}

// isWrittenAtOnce reports whether the write is all that the file holds in place of its old contents, and less than a buffer.
func (t Text) isWrittenAtOnce() bool {
	const smallestBuffer = 4096
	return t.Old != nil && t.Old.Size() > 0 && t.Offset == 0 && t.After.Size() < smallestBuffer
}

func isObject(text []byte) bool { return len(text) > 0 && text[0] == '{' && gjson.ValidBytes(text) }

func (t Text) separator() rune { return map[string]rune{".csv": ',', ".tsv": '\t'}[t.extension()] }

func (t Text) cells(text []byte) []string {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.LazyQuotes = t.separator(), true
	cells, _ := reader.Read() // a line that is no CSV has none
	return cells
}

// header returns a CSV file's first line, if that has only names.
func (t Text) header() []string {
	if t.separator() == 0 {
		return nil
	}
	names := t.cells(t.head())
	isValue := func(cell string) bool {
		return strings.ContainsAny(cell, "@:") || touch.Family(cell) != cell
	}
	if slices.ContainsFunc(names, isValue) {
		return nil
	}
	return names
}

// fieldsOf returns nil for a header.
func (t Text) fieldsOf(text []byte, header []string) (fields []field) {
	if t.separator() == 0 {
		return fieldsOfLine(text)
	}
	cells := t.cells(text)
	if slices.Equal(cells, header) {
		return nil
	}
	for i, cell := range cells {
		fields = append(fields, field{"column " + strconv.Itoa(i+1), cell})
		if i < len(header) {
			fields[i].name = header[i]
		}
	}
	return fields
}

func fieldsOfLine(text []byte) []field {
	if isObject(text) {
		return fieldsOfEntry(gjson.ParseBytes(text))
	}
	return []field{{"text", strings.ToValidUTF8(string(text), "?")}}
}
