package wire

import (
	"encoding/json"
	"iter"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

const (
	byteOrderMark = "\ufeff"
	space         = " \t\r\n"
	done          = "[DONE]"
)

// view reads a body without copying it, so what is decoded shares its memory.
func view(body []byte) string { return unsafe.String(unsafe.SliceData(body), len(body)) }

// object parses a body that should be one JSON object, and is empty otherwise.
func object(body []byte) gjson.Result {
	if root := parseAt(view(body), 0); root.IsObject() {
		return root
	}
	return gjson.Result{}
}

// parseAt parses text that starts at an offset of a body, so that the Index of
// every value inside it is a position in that body.
func parseAt(text string, offset int) gjson.Result {
	trimmed := strings.TrimLeft(strings.TrimPrefix(text, byteOrderMark), space)
	value := gjson.Parse(trimmed)
	value.Index = offset + len(text) - len(trimmed)
	return value
}

// valid reports whether text is one whole JSON value. gjson is the faster, but
// recurses without limit, so it only gets what is too short to exhaust the stack.
func valid(text string) bool {
	if len(text) <= 1<<16 {
		return gjson.Valid(text)
	}
	return json.Valid([]byte(text))
}

// elements ranges over an array. Anything else has none.
func elements(array gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if array.IsArray() {
			array.ForEach(func(_, value gjson.Result) bool { return yield(value) })
		}
	}
}

// members ranges over an object. Anything else has none.
func members(value gjson.Result) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		if value.IsObject() {
			value.ForEach(func(key, member gjson.Result) bool { return yield(key.Str, member) })
		}
	}
}

// frames ranges over the whole JSON values of a reply: the body itself, the
// elements of an array, or the data of server-sent events.
func frames(body []byte) iter.Seq[gjson.Result] { return framesIf(body, valid) }

// framesIf leaves it to keep whether a value that may be torn counts.
func framesIf(body []byte, keep func(string) bool) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		text := view(body)
		switch root := parseAt(text, 0); {
		case root.IsObject():
			if keep(root.Raw) {
				yield(root)
			}
		case root.IsArray():
			for element := range elements(root) {
				if !keep(element.Raw) || !yield(element) {
					return
				}
			}
		default:
			serverSentEvents(text, keep, yield)
		}
	}
}

// serverSentEvents yields each event's data. Recorders trim the blank line
// after the last event, so that one counts if its data is whole.
func serverSentEvents(text string, keep func(string) bool, yield func(gjson.Result) bool) {
	var joined []byte // the data so far, once it has a second line
	var bare bool     // JSON outside an event was tried, which reads to the end
	start, end := -1, 0
	data := func() gjson.Result {
		if joined != nil {
			return parseAt(string(joined), start)
		}
		return parseAt(text[start:end], start)
	}
	for at := len(text) - len(strings.TrimPrefix(text, byteOrderMark)); at < len(text); {
		line, next := lineAt(text, at)
		switch {
		case line == "" && start >= 0:
			if !yield(data()) {
				return
			}
			start, joined = -1, nil
		case start < 0 && at > 0 && strings.HasPrefix(line, "{"):
			// Gemini reports a late failure as plain JSON, outside any event.
			if failure := parseAt(text[at:], at); !bare && valid(failure.Raw) && failure.Get("error").IsObject() {
				yield(failure)
				return
			}
			bare = true
		case !strings.HasPrefix(line, "data:"):
		case start < 0:
			start, end = at+len("data:"), at+len(line)
		default:
			// Spaces stand for what lies between the lines, which keeps positions true.
			if joined == nil {
				joined = []byte(text[start:end])
			}
			joined = append(joined, strings.Repeat(" ", at+len("data:")-end)...)
			joined = append(joined, line[len("data:"):]...)
			end = at + len(line)
		}
		at = next
	}
	if start >= 0 {
		if last := data(); isDone(last) || keep(last.Raw) {
			yield(last)
		}
	}
}

// lineAt returns the line that starts at a position, and where the next one starts.
func lineAt(text string, at int) (line string, next int) {
	// Looking a stretch at a time keeps this linear where only one kind of line end occurs.
	const stretch = 256
	for from := at; from < len(text); from += stretch {
		part, _, _ := strings.Cut(text[from:min(from+stretch, len(text))], "\n")
		part, _, _ = strings.Cut(part, "\r")
		switch end := from + len(part); {
		case len(part) == stretch || end == len(text):
		case strings.HasPrefix(text[end:], "\r\n"):
			return text[at:end], end + 2
		default:
			return text[at:end], end + 1
		}
	}
	return text[at:], len(text)
}

func isDone(frame gjson.Result) bool { return strings.HasPrefix(frame.Raw, done) }

// textOf reads content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for part := range elements(content) {
		if part.Type == gjson.String {
			texts = append(texts, part.Str)
		} else if text := part.Get("text"); text.Type == gjson.String {
			texts = append(texts, text.Str)
		}
	}
	return strings.Join(texts, "")
}

// jsonText reads JSON that is given either in a string or in place.
func jsonText(value gjson.Result) string {
	if value.Type == gjson.JSON {
		return value.Raw
	}
	return value.Str
}

// either reads a member that has two spellings, as all of Google's have.
func either(value gjson.Result, name, other string) gjson.Result {
	if member := value.Get(name); member.Exists() {
		return member
	}
	return value.Get(other)
}
