package mcp

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// EventStream is the media type of server-sent events.
const EventStream = "text/event-stream"

// An Event is one server-sent event.
type Event struct {
	Name, ID, Data string
	Raw            []byte
	// Ended means that the blank line after it has come. Until then, a client does not see it.
	Ended bool
}

// Events ranges over a stream. Their Raw bytes add up to it.
func Events(stream []byte) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		var e Event
		begin, end := 0, 0
		for line := range bytes.Lines(stream) {
			end += len(line)
			field, value, _ := strings.Cut(strings.TrimRight(string(line), "\r\n"), ":")
			switch value = strings.TrimPrefix(value, " "); strings.TrimPrefix(field, "\ufeff") {
			case "event":
				e.Name = value
			case "id":
				e.ID = value
			case "data":
				e.Data = strings.TrimPrefix(e.Data+"\n"+value, "\n")
			}
			if e.Ended = string(line) == "\n" || string(line) == "\r\n"; e.Ended || end == len(stream) {
				if e.Raw = stream[begin:end:end]; !yield(e) {
					return
				}
				e, begin = Event{}, end
			}
		}
	}
}

// With returns the event's bytes with another value in one field.
func (e *Event) With(field, value string) (raw []byte) {
	replacement := field + ": " + oneLine(value) + "\n"
	for line := range bytes.Lines(e.Raw) {
		if bytes.HasPrefix(line, []byte(field+":")) {
			line, replacement = []byte(replacement), ""
		}
		raw = append(raw, line...)
	}
	return raw
}

// AsEvent wraps a message for a stream.
func AsEvent(message string) []byte {
	return []byte("event: message\ndata: " + oneLine(message) + "\n\n")
}

func oneLine(text string) string {
	if strings.ContainsAny(text, "\r\n") {
		return gjson.Get(text, "@ugly").Raw
	}
	return text
}

// IsStream tells events from a body that is one message.
func IsStream(body []byte) bool {
	body = bytes.TrimLeft(body, " \t\r\n")
	return len(body) > 0 && body[0] != '{'
}

// Parts ranges over a reply: the events of a stream, or else the body as one.
func Parts(body []byte) iter.Seq[Event] {
	if IsStream(body) {
		return Events(body)
	}
	return slices.Values([]Event{{Data: string(body), Raw: body}})
}

// Message decodes the event's data. Recorders trim the blank line after the
// last event, so one that has not ended counts if its data is whole.
func (e *Event) Message() (Message, bool) {
	if !e.Ended && !json.Valid([]byte(e.Data)) {
		return Message{}, false
	}
	return parse(e.Data)
}

func responseIn(body []byte) (Message, bool) {
	for part := range Parts(body) {
		if message, _ := part.Message(); message.IsResponse() {
			return message, true
		}
	}
	return Message{}, false
}

// edit returns a reply with the text of each message changed, and a chunk for each event.
func edit(body []byte, change func(message *Message, text string) string) (chunks [][]byte) {
	for part := range Parts(body) {
		changed := part.Data
		if message, ok := part.Message(); ok {
			changed = change(&message, part.Data)
		}
		switch {
		case changed == part.Data:
			chunks = append(chunks, part.Raw)
		case IsStream(body):
			chunks = append(chunks, part.With("data", changed))
		default:
			chunks = append(chunks, []byte(changed))
		}
	}
	return chunks
}

// Endpoint returns the address that a stream of the HTTP+SSE transport starts
// with, and the stream up to there. Decided is false while that may yet come.
func Endpoint(stream []byte) (address string, start []byte, decided bool) {
	end := 0
	for e := range Events(stream) {
		switch end += len(e.Raw); {
		case !e.Ended || e.Data == "":
		case e.Name == "endpoint":
			return strings.TrimSpace(e.Data), stream[:end:end], true
		default:
			return "", nil, true
		}
	}
	return "", nil, false
}

// A Question is a request that a server makes in the middle of its reply, such as an elicitation.
type Question struct {
	ID     string
	Events []byte // since the question before
}

// Questions splits a reply into the server's requests and what follows the last.
func Questions(body []byte) (questions []Question, rest []byte) {
	if !IsStream(body) {
		return nil, body
	}
	begin, end := 0, 0
	for e := range Events(body) {
		end += len(e.Raw)
		if message, _ := e.Message(); message.IsRequest() {
			questions, begin = append(questions, Question{message.ID, body[begin:end:end]}), end
		}
	}
	return questions, body[begin:]
}
