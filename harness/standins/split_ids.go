package standins

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/wire"
)

// renameSplit renames the ids that a stream sends a few letters at a time, and cuts them where they were cut.
// Renaming a text twice must change nothing more.
func renameSplit(body []byte, rename func(string) string) []byte {
	body = renamePieces(body, wire.Deltas(body), true, rename)
	inJSON, _ := piecesOf(body)
	body = renamePieces(body, inJSON, true, rename)
	_, plain := piecesOf(body)
	return renamePieces(body, [][]wire.Span{plain}, false, rename)
}

// piecesOf lists what a client may join in a stream of any shape: the strings
// that its lines have at the same path, and the events that are no JSON.
func piecesOf(body []byte) (inJSON [][]wire.Span, plain []wire.Span) {
	byPath := map[string][]wire.Span{}
	var walk func(path string, value gjson.Result, offset int)
	walk = func(path string, value gjson.Result, offset int) {
		if start := offset + value.Index; value.Type == gjson.String {
			byPath[path] = append(byPath[path], wire.Span{Start: start + 1, End: start + len(value.Raw) - 1})
		} else if value.Type == gjson.JSON {
			value.ForEach(func(key, inner gjson.Result) bool {
				walk(path+"."+key.String(), inner, offset)
				return true
			})
		}
	}
	at := 0
	for line := range strings.Lines(string(body)) {
		content := strings.TrimRight(line, "\r\n")
		data, isEvent := strings.CutPrefix(content, "data:")
		data = strings.TrimPrefix(data, " ")
		start := at + len(content) - len(data)
		if strings.IndexAny(data, `{["`) == 0 && gjson.Valid(data) {
			walk("", gjson.Parse(data), start)
		} else if isEvent && data != "[DONE]" {
			plain = append(plain, wire.Span{Start: start, End: start + len(data)})
		}
		at += len(line)
	}
	return slices.Collect(maps.Values(byPath)), plain
}

// renamePieces renames each text whose pieces lie at the spans. The last piece takes up any change of length.
func renamePieces(body []byte, texts [][]wire.Span, escaped bool, rename func(string) string) []byte {
	edits := map[wire.Span][]byte{}
	for _, spans := range texts {
		pieces := make([]string, len(spans))
		for i, span := range spans {
			if pieces[i] = string(body[span.Start:span.End]); escaped {
				pieces[i] = gjson.Parse(`"` + pieces[i] + `"`).Str
			}
		}
		rest := []rune(rename(strings.Join(pieces, "")))
		for i, old := range pieces {
			length := min(len([]rune(old)), len(rest))
			if i == len(pieces)-1 {
				length = len(rest)
			}
			piece := string(rest[:length])
			if rest = rest[length:]; piece != old && escaped {
				quoted, _ := json.Marshal(piece) // a string always encodes
				edits[spans[i]] = quoted[1 : len(quoted)-1]
			} else if piece != old {
				edits[spans[i]] = []byte(piece)
			}
		}
	}
	var edited bytes.Buffer
	at := 0
	for _, span := range slices.SortedFunc(maps.Keys(edits), func(a, b wire.Span) int { return a.Start - b.Start }) {
		edited.Write(body[at:span.Start])
		edited.Write(edits[span])
		at = span.End
	}
	return append(edited.Bytes(), body[at:]...)
}
