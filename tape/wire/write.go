package wire

import (
	"iter"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// created is the time on every encoded answer: a run must not depend on the clock.
const created = 1767225600

// raw is JSON text that goes into a template as it is.
type raw string

// A writer appends JSON to one buffer and cuts it into chunks.
type writer struct {
	buffer []byte
	start  int // of the chunk being written
	chunks [][]byte
}

// newWriter makes room for an answer, so that the buffer seldom grows.
func newWriter(request *Request, answer *event.Answer) *writer {
	size := 640 + len(answer.Text)
	for _, call := range answer.Calls {
		size += 256 + len(call.Arguments)
	}
	for _, thought := range answer.Reasoning {
		size += 128 + len(thought.Text) + len(thought.Signature)
	}
	if !request.Stream {
		return &writer{buffer: make([]byte, 0, size)}
	}
	return &writer{buffer: make([]byte, 0, 3*size), chunks: make([][]byte, 0, 12)}
}

// put writes a template, with the next value as JSON in place of each $.
func (w *writer) put(template string, values ...any) {
	for _, value := range values {
		before, after, _ := strings.Cut(template, "$")
		w.buffer, template = append(w.buffer, before...), after
		switch value := value.(type) {
		case string:
			w.buffer = gjson.AppendJSONString(w.buffer, value)
		case raw:
			w.buffer = append(w.buffer, value...)
		case int:
			w.buffer = strconv.AppendInt(w.buffer, int64(value), 10)
		case bool:
			w.buffer = strconv.AppendBool(w.buffer, value)
		}
	}
	w.buffer = append(w.buffer, template...)
}

// element writes an array's next element, after a comma unless it is the first.
func (w *writer) element(template string, values ...any) {
	if w.buffer[len(w.buffer)-1] != '[' {
		w.put(",")
	}
	w.put(template, values...)
}

// open starts a server-sent event whose data is an object of that type.
func (w *writer) open(kind string) {
	w.put("event: $\ndata: {\"type\":$", raw(kind), kind)
}

// send writes the last of a chunk.
func (w *writer) send(template string, values ...any) {
	w.put(template, values...)
	end := len(w.buffer)
	w.chunks, w.start = append(w.chunks, w.buffer[w.start:end:end]), end
}

func (w *writer) response(status int, sse bool) Response {
	contentType := "application/json"
	if sse {
		contentType = "text/event-stream; charset=utf-8"
	}
	return Response{Status: status, Header: http.Header{"Content-Type": {contentType}}, Chunks: w.chunks}
}

// pieces splits text into at most three deltas, between characters.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		size := max(8, (len(text)+2)/3)
		for rest := text; rest != ""; {
			end := min(size, len(rest))
			for end < len(rest) && !utf8.RuneStart(rest[end]) {
				end++
			}
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// isCut reports whether an answer stops short, which only a stream can do.
func isCut(answer *event.Answer) bool {
	return answer.Finish == event.Unfinished || answer.Finish == event.FinishError
}

// compact puts JSON text on one line, as an event's data must be.
func compact(text string) raw {
	if strings.ContainsAny(text, "\r\n") {
		text = gjson.Get(text, "@ugly").Raw
	}
	return raw(text)
}
