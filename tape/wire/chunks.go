package wire

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// IsEventStream reports whether a header announces server-sent events.
func IsEventStream(header http.Header) bool {
	return strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "text/event-stream")
}

// Chunks gives each event of a stream its own chunk, as servers send them. Any other body is one chunk.
func Chunks(header http.Header, body []byte) (chunks []event.Chunk) {
	begin, end := 0, 0
	if IsEventStream(header) || bytes.HasPrefix(body, []byte("data:")) || bytes.HasPrefix(body, []byte("event:")) {
		for line := range bytes.Lines(body) {
			if end += len(line); string(line) == "\n" || string(line) == "\r\n" {
				chunks, begin = append(chunks, event.Chunk{Data: body[begin:end:end]}), end
			}
		}
	}
	if begin < len(body) {
		chunks = append(chunks, event.Chunk{Data: body[begin:]})
	}
	return chunks
}
