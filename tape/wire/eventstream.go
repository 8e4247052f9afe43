package wire

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
)

// An awsMessage is one frame of an AWS event stream.
type awsMessage struct {
	kind    string
	failed  bool
	payload []byte
}

// The fixed parts of a frame: two lengths and their checksum before its
// headers and payload, and a checksum of it all after them.
const (
	FramePrelude  = 12
	FrameChecksum = 4
)

// A Frame locates one message of an AWS event stream in a body.
type Frame struct{ Start, Payload, End int }

// Frames ranges over the whole frames that a body begins with. It ignores their
// checksums: a recorder that masked a secret may have left them stale.
func Frames(body []byte) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for at := 0; len(body)-at >= FramePrelude; {
			size, headers := int(binary.BigEndian.Uint32(body[at:])), int(binary.BigEndian.Uint32(body[at+4:]))
			if size > len(body)-at || FramePrelude+headers+FrameChecksum > size ||
				!yield(Frame{at, at + FramePrelude + headers, at + size}) {
				return
			}
			at += size
		}
	}
}

func awsMessages(body []byte) iter.Seq[awsMessage] {
	return func(yield func(awsMessage) bool) {
		for frame := range Frames(body) {
			message := awsMessage{payload: body[frame.Payload : frame.End-FrameChecksum]}
			message.readHeaders(body[frame.Start+FramePrelude : frame.Payload])
			if !yield(message) {
				return
			}
		}
	}
}

const stringType = 7 // of a header's value

// readHeaders stops at a header that is not a string; Bedrock sends no other.
func (m *awsMessage) readHeaders(headers []byte) {
	for len(headers) > 0 {
		nameEnd := 1 + int(headers[0])
		valueStart := nameEnd + 3 // after the type and the length
		if valueStart > len(headers) || headers[nameEnd] != stringType {
			return
		}
		valueEnd := valueStart + int(binary.BigEndian.Uint16(headers[nameEnd+1:]))
		if valueEnd > len(headers) {
			return
		}
		switch value := headers[valueStart:valueEnd]; string(headers[1:nameEnd]) {
		case ":event-type":
			m.kind = string(value)
		case ":message-type":
			m.failed = string(value) != "event"
		}
		headers = headers[valueEnd:]
	}
}

// NewFrame makes a frame of an AWS event stream from its encoded headers and its payload.
func NewFrame(headers, payload []byte) []byte {
	size := FramePrelude + len(headers) + len(payload) + FrameChecksum
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, size), uint32(size))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(append(frame, headers...), payload...)
	return binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}

// awsFrame frames JSON as an "event" or an "exception" of some kind.
func awsFrame(class, kind string, payload []byte) []byte {
	var headers []byte
	for _, header := range [][2]string{
		{":" + class + "-type", kind}, {":content-type", "application/json"}, {":message-type", class},
	} {
		name, value := header[0], header[1]
		headers = append(append(append(headers, byte(len(name))), name...), stringType)
		headers = append(binary.BigEndian.AppendUint16(headers, uint16(len(value))), value...)
	}
	return NewFrame(headers, payload)
}
