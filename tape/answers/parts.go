package answers

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Part is one event of a stream, or a whole body. Text that is not JSON is a string value.
type Part struct {
	// Kind is the event's type or name, if it has one.
	Kind  string
	Value gjson.Result
}

// dataStreamKinds gives the codes of the Vercel AI SDK's data stream the names that they have in its UI message stream.
var dataStreamKinds = map[byte]string{
	'0': "text", '2': "data-", '3': "error", '8': "data-", '9': "tool", 'a': "tool", 'b': "tool", 'c': "tool",
	'd': "finish", 'e': "finish-step", 'f': "start-step", 'g': "data-", 'h': "data-", 'i': "data-", 'j': "data-",
	'k': "data-",
}

// Parts splits a body by its form, since services often give a stream the wrong content type.
func Parts(m *event.Message) (parts []Part, streamed bool) {
	body := strings.ReplaceAll(m.Text, "\r\n", "\n")
	kind := m.Header.Get("Content-Type")
	switch {
	case gjson.Valid(body) && !strings.Contains(kind, "ndjson"):
		return []Part{newPart("", body)}, false
	case strings.Contains(kind, "event-stream"), strings.HasPrefix(body, "data:"), strings.HasPrefix(body, "event:"):
		if parts = events(body); len(parts) > 0 {
			return parts, true
		}
	}
	for line := range strings.Lines(body) {
		switch line = strings.TrimSpace(line); {
		case line == "":
		case len(line) > 2 && line[1] == ':' && dataStreamKinds[line[0]] != "" && gjson.Valid(line[2:]):
			parts = append(parts, Part{dataStreamKinds[line[0]], gjson.Parse(line[2:])})
		case line[0] == '{' && gjson.Valid(line):
			parts = append(parts, newPart("", line))
		case len(parts) == 0:
			return []Part{newPart("", m.Text)}, false
		}
	}
	return parts, len(parts) > 0
}

// events reads server-sent events.
func events(body string) (parts []Part) {
	for block := range strings.SplitSeq(body, "\n\n") {
		var name string
		var data []string
		for line := range strings.SplitSeq(block, "\n") {
			field, value, _ := strings.Cut(line, ":")
			switch value = strings.TrimPrefix(value, " "); field {
			case "event":
				name = value
			case "data":
				data = append(data, value)
			}
		}
		if name != "" || data != nil {
			parts = append(parts, newPart(name, strings.Join(data, "\n")))
		}
	}
	return parts
}

func newPart(name, data string) Part {
	value := gjson.Parse(data)
	if !gjson.Valid(data) || value.Type != gjson.JSON && value.Type != gjson.String {
		value = gjson.Result{Type: gjson.String, Str: data}
	}
	if name == "error" {
		return Part{name, value} // its own type is that of the error
	}
	return Part{cmp.Or(value.Get("type").Str, value.Get("event").Str, name), value}
}
