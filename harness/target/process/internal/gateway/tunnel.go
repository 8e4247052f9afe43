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

// tunnel answers CONNECT. The far end of the tunnel is the gateway again, unless it has a passage for what it cannot carry.
func (g *Gateway) tunnel(w http.ResponseWriter, r *http.Request, outer *session) {
	origin := &url.URL{Scheme: "http", Host: r.Host}
	passage, protocol := g.passageTo(origin), protocolByPort[origin.Port()]
	if protocol != "" && passage == nil {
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
	if passage != nil && (passage.Always || protocol != "") {
		g.pass(&peeked{outer.Conn, io.MultiReader(unread(buffered), outer.Conn)}, passage)
		return
	}
	outer.counted.work(-1)

	first, err := buffered.Peek(1)
	var inner net.Conn = &peeked{outer.Conn, io.MultiReader(unread(buffered), outer.Conn)}
	if err == nil && first[0] == handshakeRecord {
		origin.Scheme = "https"
		if passage = g.passageTo(origin); passage != nil {
			var said opening
			if said, inner = sniff(inner); said.hello != nil && needsHTTP2(said.hello.SupportedProtos) {
				outer.counted.work(+1) // so that no time is skipped while the service may be answering
				g.pass(inner, passage)
				return
			}
		}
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
		if needsHTTP2(hello.SupportedProtos) {
			g.refuseProtocol("gRPC or another protocol that needs HTTP/2", origin)
			return nil, errors.ErrUnsupported
		}
		certificate, err := Issue(cmp.Or(hello.ServerName, origin.Hostname()))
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
