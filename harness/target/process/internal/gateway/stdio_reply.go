package gateway

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"strings"

	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// A stdioReply turns the proxy's HTTP reply back into JSON-RPC messages.
type stdioReply struct {
	id     string // of the request, if it awaits a response
	send   func(message []byte)
	header http.Header
	status int
	body   []byte // not yet sent
	broken bool   // the proxy reset the connection
}

func (r *stdioReply) Header() http.Header    { return r.header }
func (r *stdioReply) WriteHeader(status int) { r.status = status }
func (r *stdioReply) Flush()                 {}

func (r *stdioReply) streams() bool {
	return strings.HasPrefix(r.header.Get("Content-Type"), mcp.EventStream)
}

func (r *stdioReply) Write(data []byte) (int, error) {
	r.body = append(r.body, data...)
	for r.streams() {
		line, rest, whole := bytes.Cut(r.body, []byte("\n"))
		if !whole {
			break
		}
		if message, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			r.send(message)
		}
		r.body = rest
	}
	return len(data), nil
}

// Hijack is how the proxy resets a connection.
func (r *stdioReply) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	r.broken = true
	conn, _ := net.Pipe()
	return conn, nil, nil
}

func (r *stdioReply) end() {
	_, isRPC := mcp.Decode(r.body)
	switch {
	case r.streams() || r.id == "":
	case r.status >= http.StatusBadRequest && !isRPC: // pipes have no statuses
		r.send(mcp.Error(r.id, string(r.body)))
	default:
		r.send(r.body)
	}
}
