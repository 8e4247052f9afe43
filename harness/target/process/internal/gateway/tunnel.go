package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/mishap-dev/mishap/tape/event"
)

// protocolByPort names protocols whose clients would wait in a tunnel for the server to speak first.
var protocolByPort = map[string]string{
	"21":    "FTP",
	"22":    "SSH",
	"25":    "SMTP",
	"465":   "SMTP",
	"587":   "SMTP",
	"143":   "IMAP",
	"993":   "IMAP",
	"3306":  "MySQL",
	"5432":  "PostgreSQL",
	"5671":  "AMQP",
	"5672":  "AMQP",
	"6379":  "Redis",
	"9092":  "Kafka",
	"27017": "MongoDB",
}

// MayBeHTTP reports false for the usual port of another protocol.
func MayBeHTTP(port uint16) bool { return protocolByPort[strconv.Itoa(int(port))] == "" }

// tunnel answers CONNECT. It never dials: the far end of the tunnel is the gateway again.
func (g *Gateway) tunnel(w http.ResponseWriter, r *http.Request, outer *session) {
	origin := &url.URL{Scheme: "http", Host: r.Host}
	if protocol := protocolByPort[origin.Port()]; protocol != "" {
		g.refuseProtocol(protocol, origin)
		http.Error(w, "mishap cannot carry "+protocol, http.StatusNotImplemented)
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer context.AfterFunc(g.ctx, func() { _ = conn.Close() })()
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n") // the read below fails too
	outer.counted.work(-1)

	first, err := buffered.Peek(1)
	unread := io.LimitReader(buffered, int64(buffered.Reader.Buffered()))
	var inner net.Conn = &peeked{outer.Conn, io.MultiReader(unread, outer.Conn)}
	if err == nil && first[0] == handshakeRecord {
		origin.Scheme = "https"
		inner, err = g.handshake(inner, origin)
	}
	if err != nil {
		_ = conn.Close()
		return
	}
	endpoint, own := g.endpoints[r.Host]
	if !own {
		endpoint = Endpoint{Origin: origin}
	}
	g.queue.put(&session{Conn: inner, gateway: g, counted: outer.counted, endpoint: endpoint})
}

func (g *Gateway) handshake(conn net.Conn, origin *url.URL) (net.Conn, error) {
	secure := tls.Server(conn, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if slices.Contains(hello.SupportedProtos, "h2") && !slices.Contains(hello.SupportedProtos, "http/1.1") {
			g.refuseProtocol("gRPC or another protocol that needs HTTP/2", origin)
			return nil, errors.ErrUnsupported
		}
		certificate, err := issue(cmp.Or(hello.ServerName, origin.Hostname()))
		return &tls.Config{
			Certificates:           []tls.Certificate{certificate},
			NextProtos:             []string{"http/1.1"},
			SessionTicketsDisabled: true,
		}, err
	}})
	err := secure.HandshakeContext(g.ctx)
	if alert, ok := errors.AsType[*net.OpError](err); ok && (alert.Op == "remote error" || alert.Op == "local error") {
		g.refuse(
			event.CodeCertificateRefused,
			origin.Hostname(),
			"the agent did not accept mishap's certificate for "+origin.Hostname(),
			"Let it trust the file that SSL_CERT_FILE names, "+
				"or give it the service's URL in a variable and name that with --via.",
		)
	}
	return secure, err
}
