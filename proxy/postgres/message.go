package postgres

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"
)

// The types of the messages that the relay looks at. The others pass as they are.
const (
	// From the agent.
	queryMessage    = 'Q'
	parseMessage    = 'P'
	bindMessage     = 'B'
	describeMessage = 'D'
	executeMessage  = 'E'
	closeMessage    = 'C'
	syncMessage     = 'S'
	flushMessage    = 'H'
	callMessage     = 'F'
	copyData        = 'd'
	copyDone        = 'c'
	copyFail        = 'f'
	terminate       = 'X'

	// From the server.
	parseComplete        = '1'
	bindComplete         = '2'
	closeComplete        = '3'
	parameterDescription = 't'
	rowDescription       = 'T'
	noData               = 'n'
	commandComplete      = 'C'
	emptyQuery           = 'I'
	portalSuspended      = 's'
	errorResponse        = 'E'
	readyForQuery        = 'Z'
	copyIn               = 'G'
	copyBoth             = 'W'
	parameterStatus      = 'S'
	notification         = 'A'
)

// idle is the status of a session that is in no transaction.
const idle = 'I'

const (
	headerSize = 5
	// maxMessage is PostgreSQL's own limit.
	maxMessage = 1 << 30
	bufferSize = 32 << 10
)

// A message is one as it travels: its type, its length and its body.
type message []byte

func (m message) kind() byte   { return m[0] }
func (m message) body() []byte { return m[headerSize:] }

func encode(to []byte, m pgproto3.Message) message {
	encoded, _ := m.Encode(to) // only a message over the limit fails, and the relay makes none
	return encoded
}

func errorOf(severity, code, text string) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{Severity: severity, SeverityUnlocalized: severity, Code: code, Message: text}
}

// An inbox holds what one side has sent.
type inbox struct {
	// arrivals has the messages that came together, and is closed when the connection ends.
	arrivals <-chan []message
	unread   []message
}

func newInbox(conn io.Reader, done <-chan struct{}) inbox {
	arrivals := make(chan []message, 4)
	go func() {
		defer close(arrivals)
		for reader := bufio.NewReaderSize(conn, bufferSize); ; {
			batch := readBatch(reader)
			if len(batch) == 0 {
				return
			}
			select {
			case arrivals <- batch:
			case <-done:
				return
			}
		}
	}()
	return inbox{arrivals: arrivals}
}

// readBatch waits for a message, and adds those that have come with it.
func readBatch(reader *bufio.Reader) (batch []message) {
	for len(batch) == 0 || reader.Buffered() >= headerSize {
		header, err := reader.Peek(headerSize)
		if err != nil {
			break
		}
		size := 1 + int64(binary.BigEndian.Uint32(header[1:]))
		if size < headerSize || size > maxMessage || len(batch) > 0 && size > int64(reader.Buffered()) {
			break
		}
		m := make(message, size)
		if _, err := io.ReadFull(reader, m); err != nil {
			break
		}
		batch = append(batch, m)
	}
	return batch
}

func (in *inbox) take() (m message) {
	m, in.unread = in.unread[0], in.unread[1:]
	return m
}
