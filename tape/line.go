package tape

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mishap-dev/mishap/tape/event"
)

// magic begins every tape.
const magic = `{"format":"` + formatName + `"`

const formatName = "mishap-tape"

type headerLine struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Header
	// RecordedEvents is how many of the following lines hold Header.Recording.
	RecordedEvents int `json:"recorded_events,omitzero"`
}

// An eventLine is an event as it is stored. The outer fields hide the event's own.
type eventLine struct {
	event.Event
	Request *struct {
		event.Request
		Header storedHeader `json:"header"`
		Body   struct {
			storedData
			Base  int          `json:"base"`
			Parts []storedPart `json:"parts"`
		} `json:"body"`
	} `json:"request"`
	Reply *struct {
		event.Reply
		Header storedHeader `json:"header"`
		Chunks []struct {
			After time.Duration `json:"after"`
			storedData
		} `json:"chunks"`
	} `json:"reply"`
}

// A lineCodec turns one numbered series of events into lines, or back.
type lineCodec struct {
	sequence sequence
	window   window
	scratch  bytes.Buffer
}

// appendOpen appends a value as a JSON object without its closing brace, so that
// bodies can follow it byte for byte, which an encoder would not leave them.
func (c *lineCodec) appendOpen(dst []byte, value any) ([]byte, error) {
	c.scratch.Reset()
	if err := json.MarshalWrite(&c.scratch, value, jsonOptions()); err != nil {
		return dst, err
	}
	return append(dst, c.scratch.Bytes()[:c.scratch.Len()-1]...), nil
}

func (c *lineCodec) encode(dst []byte, e *event.Event) ([]byte, error) {
	if err := c.sequence.admit(e); err != nil {
		return dst, err
	}
	bare := *e
	bare.Request, bare.Reply = nil, nil
	start := len(dst)
	dst, err := c.appendOpen(dst, &bare)
	if err == nil && e.Request != nil {
		dst, err = c.appendRequest(dst, e)
	}
	if err == nil && e.Reply != nil {
		dst, err = c.appendReply(dst, e.Reply)
	}
	if err == nil && len(dst)-start >= maxLine-len("}\r\n") {
		err = errLongLine
	}
	return append(dst, "}\n"...), err
}

func (c *lineCodec) appendRequest(dst []byte, e *event.Event) ([]byte, error) {
	bare := *e.Request
	bare.Header, bare.Body = nil, nil
	dst, err := c.appendOpen(appendKey(dst, "request"), &bare)
	dst = appendHeader(dst, e.Request.Header)
	if len(e.Request.Body) == 0 {
		return append(dst, '}'), err
	}
	dst = append(appendKey(dst, "body"), '{')
	base, pieces := c.window.delta(e)
	if base == nil {
		dst = appendData(dst, e.Request.Body)
	} else {
		dst = strconv.AppendInt(appendKey(dst, "base"), int64(base.n), 10)
		dst = appendList(appendKey(dst, "parts"), pieces, appendPiece)
	}
	c.window.add(e, base, copied(pieces))
	return append(dst, "}}"...), err
}

func (c *lineCodec) appendReply(dst []byte, reply *event.Reply) ([]byte, error) {
	bare := *reply
	bare.Header, bare.Chunks = nil, nil
	dst, err := c.appendOpen(appendKey(dst, "reply"), &bare)
	dst = appendHeader(dst, reply.Header)
	if len(reply.Chunks) > 0 {
		dst = appendList(appendKey(dst, "chunks"), reply.Chunks, appendChunk)
	}
	return append(dst, '}'), err
}

func appendChunk(dst []byte, chunk event.Chunk) []byte {
	dst = append(dst, '{')
	if chunk.After != 0 {
		dst = appendSeconds(appendKey(dst, "after"), chunk.After)
	}
	return append(appendData(dst, chunk.Data), '}')
}

// version1Aftermaths are what format version 1 left to be told from a fault's name.
var version1Aftermaths = map[string]event.Aftermath{"freeze": event.ProcessFrozen, "mcp-exit": event.PeerDead}

// parseLine does all of the decoding that needs no earlier line.
func parseLine(text []byte) (*eventLine, error) {
	line := new(eventLine)
	if err := json.Unmarshal(text, line, jsonOptions()); err != nil {
		return nil, explainJSON(err)
	}
	e := &line.Event
	if e.Fault != nil && e.Fault.Leaves == "" {
		e.Fault.Leaves = version1Aftermaths[e.Fault.Name]
	}
	if stored := line.Reply; stored != nil {
		e.Reply = &stored.Reply
		e.Reply.Header = http.Header(stored.Header)
		if len(stored.Chunks) > 0 {
			e.Reply.Chunks = make([]event.Chunk, len(stored.Chunks))
		}
		for i := range stored.Chunks {
			data, err := stored.Chunks[i].bytes()
			if err != nil {
				return nil, err
			}
			e.Reply.Chunks[i] = event.Chunk{After: stored.Chunks[i].After, Data: data}
		}
		stored.Chunks = nil
	}
	return line, nil
}

func (c *lineCodec) decode(line *eventLine) error {
	if line.Request != nil {
		if err := c.decodeRequest(line); err != nil {
			return err
		}
	}
	return c.sequence.admit(&line.Event)
}

func (c *lineCodec) decodeRequest(line *eventLine) (err error) {
	request, body := &line.Request.Request, line.Request.Body
	line.Event.Request, request.Header = request, http.Header(line.Request.Header)
	line.Request.Body.storedData, line.Request.Body.Parts = storedData{}, nil
	base, reused := c.window.bodies[body.Base], 0
	switch {
	case body.Base == 0 && body.Parts == nil:
		request.Body, err = body.bytes()
	case base == nil:
		err = fmt.Errorf("the body continues that of event %d, which is no recent request", body.Base)
	default:
		request.Body, reused, err = assemble(base.body, body.Parts)
	}
	c.window.add(&line.Event, base, reused)
	return err
}
