package gateway

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
)

// handshakeRecord is the first byte of TLS.
const handshakeRecord = 0x16

// maxOpening is above any request's head.
const maxOpening = 1 << 20

var requestLine = regexp.MustCompile(`^[A-Z]{3,9} /`)

// An opening is what a client first says on a connection.
type opening struct {
	spoke    bool
	hello    *tls.ClientHelloInfo
	host     string // of an HTTP request
	upgrades bool   // it asks for a WebSocket
}

// sniff reads a client's opening, and returns a connection that gives it again.
func sniff(conn net.Conn) (opening, net.Conn) {
	var seen bytes.Buffer
	reader := bufio.NewReader(io.TeeReader(io.LimitReader(conn, maxOpening), &seen))
	first, _ := reader.Peek(1) // a client that leaves has said nothing
	o := opening{spoke: len(first) > 0}
	switch {
	case o.spoke && first[0] == handshakeRecord:
		_ = tls.Server(muted{&peeked{conn, reader}}, &tls.Config{
			GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
				o.hello = hello
				return nil, errors.ErrUnsupported // that is all that was wanted
			},
		}).Handshake()
	case requestLine.Match(seen.Bytes()):
		if request, err := http.ReadRequest(reader); err == nil && request.ProtoMajor == 1 {
			o.host = request.Host
			o.upgrades = request.Header.Get("Upgrade") != "" && request.Header.Get("Upgrade") != "h2c"
		}
	}
	return o, &peeked{conn, io.MultiReader(&seen, conn)}
}

// peeked is a connection whose first bytes have been looked at.
type peeked struct {
	net.Conn
	reader io.Reader
}

func (p *peeked) Read(data []byte) (int, error) { return p.reader.Read(data) }

// NetConn lets the proxy reach the socket, to reset it.
func (p *peeked) NetConn() net.Conn { return p.Conn }

// muted is a connection on which nothing is sent.
type muted struct{ net.Conn }

func (muted) Write(data []byte) (int, error) { return len(data), nil }
