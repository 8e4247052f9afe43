package gateway

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// A Passage is the way to a real service for a protocol that the gateway does
// not carry, such as gRPC. Its bytes pass untouched, and stay off the tape.
type Passage struct {
	Dial func(context.Context) (net.Conn, error)
	// Always means that the service is known not to speak HTTP/1.1, so nothing is looked at first.
	Always bool
	// Opened is called for each connection, and Sent whenever the agent sends something.
	Opened, Sent func()
}

// http2Opening is the part of HTTP/2's preface that reads as a request.
const http2Opening = "PRI * HTTP/2.0\r\n\r\n"

// passageTo returns nil where the agent may not reach the real service.
func (g *Gateway) passageTo(origin *url.URL) *Passage {
	if g.Through == nil || origin == nil {
		return nil
	}
	if _, own := g.endpoints[origin.Host]; own {
		return nil
	}
	return g.Through(origin)
}

// serveHTTP2 passes HTTP/2 in the clear on to its service, or refuses it.
func (g *Gateway) serveHTTP2(w http.ResponseWriter, s *session) {
	origin := s.endpoint.Origin
	passage := g.passageTo(origin)
	if passage == nil || origin.Scheme != "http" {
		g.refuseProtocol("gRPC or other HTTP/2 in the clear", origin)
		w.WriteHeader(http.StatusHTTPVersionNotSupported)
		return
	}
	if _, buffered, err := http.NewResponseController(w).Hijack(); err == nil {
		g.pass(&peeked{s.Conn, io.MultiReader(strings.NewReader(http2Opening), unread(buffered), s.Conn)}, passage)
	}
}

// unread is what the HTTP server took from a connection, and did not use.
func unread(buffered *bufio.ReadWriter) io.Reader {
	return io.LimitReader(buffered, int64(buffered.Reader.Buffered()))
}

// needsHTTP2 reports whether a TLS client offers HTTP/2 and no HTTP/1.1, as gRPC does.
func needsHTTP2(offered []string) bool {
	return slices.Contains(offered, "h2") && !slices.Contains(offered, "http/1.1")
}

// pass joins a connection to its real service until either ends.
func (g *Gateway) pass(conn net.Conn, p *Passage) {
	g.relaying.Add(1)
	passed := sync.OnceFunc(func() { g.relaying.Add(-1) })
	defer passed()
	service, err := p.Dial(g.ctx)
	if err != nil {
		_ = conn.Close()
		return
	}
	defer context.AfterFunc(g.ctx, func() { _ = service.Close() })()
	p.Opened()
	relay(&peeked{conn, noticed{conn, p.Sent}}, service, passed)
}

// noticed is a reader that says when it has given something.
type noticed struct {
	io.Reader
	gave func()
}

func (n noticed) Read(data []byte) (int, error) {
	count, err := n.Reader.Read(data)
	if count > 0 {
		n.gave()
	}
	return count, err
}
