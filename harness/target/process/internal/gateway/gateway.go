// Package gateway is what one start of an agent can connect to: a listener for
// each service, a forward proxy, the control endpoint, and MCP over stdio. All
// of them lead to the start's link.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/tape/event"
)

// An Endpoint is a listener, and the service that it takes requests for. With
// only the listener set, it is the forward proxy and the control endpoint.
type Endpoint struct {
	net.Listener
	// Origin is the service that every request is for.
	Origin *url.URL
	// Secure means that requests came in the clear, but were meant for https at their Host.
	Secure bool
}

// Port is where the endpoint listens.
func (e Endpoint) Port() int { return e.Addr().(*net.TCPAddr).Port }

// A Gateway serves one start.
type Gateway struct {
	link      httpproxy.Link
	forward   http.Handler
	doubt     func(*event.Doubt)
	before    func()
	endpoints map[string]Endpoint // by address
	server    *http.Server
	queue     *queue
	traffic   traffic
	// relaying counts the connections whose bytes from the agent have yet to reach a real service.
	relaying atomic.Int32

	ctx  context.Context
	stop context.CancelFunc

	store *Store
	// Writes are this start's own.
	Writes Writes
	ends   sync.Map // by task, what ends its write

	// Own returns what serves a request to a server of the agent's own, and nil for any other.
	Own func(*http.Request) http.Handler
	// Through returns the way to a real service for what the gateway does not carry, and nil if that is refused.
	Through func(origin *url.URL) *Passage

	// Called is closed when the first request arrives.
	Called chan struct{}
	called sync.Once
}

type sessionKey struct{}

// Open starts to serve the endpoints. Doubt is told what the gateway could not carry.
func Open(
	link httpproxy.Link, store *Store, endpoints []Endpoint, doubt func(*event.Doubt), beforeCall func(),
) *Gateway {
	g := &Gateway{
		link: link, forward: link.Handler(nil), doubt: doubt, before: beforeCall, endpoints: map[string]Endpoint{},
		store: store, Writes: newWrites(), Called: make(chan struct{}),
	}
	g.ctx, g.stop = context.WithCancel(context.Background())
	g.queue = &queue{conns: make(chan net.Conn), done: g.ctx.Done()}
	g.server = &http.Server{
		Handler:     http.HandlerFunc(g.route),
		ErrorLog:    log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return g.ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, sessionKey{}, conn)
		},
		ConnState: func(conn net.Conn, state http.ConnState) { conn.(*session).enter(state) },
	}
	for _, endpoint := range endpoints {
		g.endpoints[endpoint.Addr().String()] = endpoint
	}
	for _, endpoint := range endpoints {
		go g.accept(endpoint, func(conn net.Conn) { g.admit(endpoint, conn) })
	}
	go func() { _ = g.server.Serve(g.queue) }() // it ends at Close
	return g
}

// Close ends every connection.
func (g *Gateway) Close() {
	g.stop()
	for _, endpoint := range g.endpoints {
		_ = endpoint.Close() // now, so that the next start can have its port
	}
	_ = g.server.Close()
}

// accept closes the listener with the gateway.
func (g *Gateway) accept(listener net.Listener, serve func(net.Conn)) {
	context.AfterFunc(g.ctx, func() { _ = listener.Close() })
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			reason := "mishap could not accept a connection: " + errors.Unwrap(err).Error()
			g.refuse(event.CodeHarnessTrouble, "", reason, "Raise the limit on open files (ulimit -n).")
			_ = listener.Close()
			return
		}
		go serve(conn)
	}
}

func (g *Gateway) admit(endpoint Endpoint, conn net.Conn) {
	counted := g.count(conn)
	g.queue.put(&session{Conn: counted, gateway: g, counted: counted, endpoint: endpoint})
}

func (g *Gateway) count(conn net.Conn) *countedConn {
	return g.traffic.open(conn, strconv.Itoa(conn.RemoteAddr().(*net.TCPAddr).Port))
}

func (g *Gateway) route(w http.ResponseWriter, r *http.Request) {
	s := r.Context().Value(sessionKey{}).(*session)
	s.understood.Store(true)
	switch r.Method {
	case http.MethodConnect:
		g.tunnel(w, r, s)
		return
	case "PRI": // how the preface of HTTP/2 reads
		g.serveHTTP2(w, s)
		return
	}
	defer s.noticeReset()

	target, endpoint := *r.URL, s.endpoint
	if endpoint.Origin == nil && !target.IsAbs() {
		target.Scheme, target.Host = "http", r.Host
		if endpoint.Secure {
			target.Scheme = "https"
		}
	}
	// A client that obeys the proxy variables comes through the proxy even to mishap's own endpoints.
	if own, ok := g.endpoints[target.Host]; ok && target.Scheme == "http" {
		if own.Origin == nil {
			g.control(w, r)
			return
		}
		endpoint.Origin = own.Origin
	}
	if endpoint.Origin != nil {
		target.Scheme, target.Host = endpoint.Origin.Scheme, endpoint.Origin.Host
	}
	r.URL = Canonical(target)
	if g.Own != nil && endpoint.Origin == nil {
		if own := g.Own(r); own != nil {
			own.ServeHTTP(w, r)
			return
		}
	}
	g.carry(w, r)
}

func (g *Gateway) carry(w http.ResponseWriter, r *http.Request) {
	g.called.Do(func() { close(g.Called) })
	g.before()
	g.forward.ServeHTTP(w, r)
}

// Canonical drops a scheme's usual port, so that a URL is the same by every way in.
func Canonical(u url.URL) *url.URL {
	if port := u.Port(); u.Scheme == "http" && port == "80" || u.Scheme == "https" && port == "443" {
		u.Host = u.Host[:len(u.Host)-len(port)-1]
	}
	return &u
}

// refuse raises a doubt, unless the start is over.
func (g *Gateway) refuse(code event.Code, subject, reason, remedy string) {
	if g.ctx.Err() == nil {
		g.doubt(&event.Doubt{Code: code, Subject: subject, Reason: reason, Remedy: remedy, Voids: true})
	}
}

func (g *Gateway) refuseProtocol(protocol string, origin *url.URL) {
	host := cmp.Or(origin, &url.URL{Host: "the proxy"}).Host
	g.refuse(event.CodeUnsupportedProtocol, host, "the agent spoke "+protocol+" to "+host+", which mishap cannot carry",
		"Switch the agent to HTTP/1.1 for this service, or list its host and port under live in mishap.yaml.")
}

// Serve hands each of a listener's connections to serve, until the gateway closes.
func (g *Gateway) Serve(listener net.Listener, serve func(net.Conn)) {
	go g.accept(listener, func(conn net.Conn) {
		context.AfterFunc(g.ctx, func() { _ = conn.Close() })
		serve(conn)
	})
}
