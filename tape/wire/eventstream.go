package wire

import (
	"encoding/binary"
	"iter"
)

// An awsMessage is one frame of an AWS event stream.
type awsMessage struct {
	kind    string
	failed  bool
	payload []byte
}

// awsMessages ranges over the whole frames of a body. It ignores their
// checksums: a recorder that masked a secret may have left them stale.
func awsMessages(body []byte) iter.Seq[awsMessage] {
	const prelude, checksum = 12, 4
	return func(yield func(awsMessage) bool) {
		for rest := body; len(rest) >= prelude; {
			size, headers := int64(binary.BigEndian.Uint32(rest)), int64(binary.BigEndian.Uint32(rest[4:]))
			if size > int64(len(rest)) || prelude+headers+checksum > size {
				return
			}
			message := awsMessage{payload: rest[prelude+headers : size-checksum]}
			message.readHeaders(rest[prelude : prelude+headers])
			if !yield(message) {
				return
			}
			rest = rest[size:]
		}
	}
}

// readHeaders stops at a header that is not a string; Bedrock sends no other.
func (m *awsMessage) readHeaders(headers []byte) {
	const stringType = 7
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
