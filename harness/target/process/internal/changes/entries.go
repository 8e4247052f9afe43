package changes

import (
	"bytes"

	"github.com/tidwall/gjson"
)

// Entries returns a mark for each thing that a text file holds, without its ids and times: each element of an
// array and each other value in JSON, or else each line. The file may be unfinished.
func Entries(data []byte) map[string]bool {
	marks := map[string]bool{}
	if firstLine, rest, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n")); gjson.ParseBytes(data).Type == gjson.JSON &&
		(len(rest) == 0 || !isObject(firstLine)) {
		markEntries(marks, "", gjson.ParseBytes(data))
		return marks
	}
	for line := range bytes.Lines(data) {
		if hasWords(line) {
			marks[Record{fields: fieldsOfLine(bytes.TrimSpace(line))}.unstamped()] = true
		}
	}
	return marks
}

func markEntries(marks map[string]bool, path string, value gjson.Result) {
	for key, child := range value.ForEach {
		switch {
		case value.IsArray():
			marks[path+"."+Record{fields: fieldsOfEntry(child)}.unstamped()] = true
		case child.Type == gjson.JSON:
			markEntries(marks, path+"."+key.Str, child)
		default:
			marks[path+"."+key.Str] = true // whatever its value comes to be
		}
	}
}
