package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"
)

// A Direct is an address that the agent dials by itself, past the proxy. The
// sandbox leads those connections to the gateway, which carries the ones that speak HTTP.
type Direct struct {
	Address netip.AddrPort
	// Secure means that the port is known for HTTPS, so a client need not say that it speaks HTTP.
	Secure bool
	// Dial reaches the real service, for what is not carried. If it is nil, that is refused.
	Dial func(context.Context) (net.Conn, error)
	// Raw relays the bytes untouched, even if they are HTTP.
	Raw bool
	// Trust is how mishap checks the real service's certificate. If that fails, the connection is relayed untouched.
	Trust *tls.Config
	// Uncarried is called for each connection that is not carried, and Secured for each that is given mishap's
	// certificate.
	Uncarried, Secured func()
}

// ServeDirect serves the listener that stands for an address, until the gateway closes.
func (g *Gateway) ServeDirect(listener net.Listener, d Direct) {
	g.Serve(listener, func(conn net.Conn) { g.serveDirect(conn, d) })
}

func (g *Gateway) serveDirect(conn net.Conn, d Direct) {
	if d.Dial == nil {
		first, again := sniff(conn)
		if origin := first.origin(d); origin != nil {
			g.admitDirect(again, d, origin)
			return
		}
		if first.spoke {
			d.Uncarried()
		}
		_ = conn.Close()
		return
	}
	g.relaying.Add(1)
	passed := sync.OnceFunc(func() { g.relaying.Add(-1) })
	defer passed()
	service, err := d.Dial(g.ctx)
	if err != nil {
		_ = conn.Close()
		return
	}
	defer func() { _ = service.Close() }()
	defer context.AfterFunc(g.ctx, func() { _ = service.Close() })()
	if d.Raw {
		d.Uncarried()
		relay(conn, service, passed)
		return
	}

	// In some protocols the service speaks first, and the agent waits for that.
	answers := bufio.NewReader(service)
	var listening sync.WaitGroup
	listening.Go(func() {
		_, _ = answers.Peek(1) // returns when the service speaks or hangs up
		_ = conn.SetReadDeadline(time.Now())
	})
	first, again := sniff(conn)
	_ = service.SetReadDeadline(time.Now())
	listening.Wait()
	_ = service.SetReadDeadline(time.Time{})
	_ = conn.SetReadDeadline(time.Time{})
	if origin := first.origin(d); origin != nil && answers.Buffered() == 0 && !first.upgrades {
		_ = service.Close() // some servers take one connection at a time
		if d.canProxy(g.ctx, origin) {
			g.admitDirect(again, d, origin)
			return
		}
		if service, err = d.Dial(g.ctx); err != nil {
			_ = conn.Close()
			return
		}
		answers.Reset(service)
	}
	if first.spoke || answers.Buffered() > 0 {
		d.Uncarried()
	}
	relay(again, &peeked{service, answers}, passed)
}

func (g *Gateway) admitDirect(conn net.Conn, d Direct, origin *url.URL) {
	counted := g.count(conn)
	var inner net.Conn = counted
	if origin.Scheme == "https" {
		d.Secured()
		var err error
		if inner, err = g.handshake(counted, origin); err != nil {
			_ = counted.Close()
			return
		}
	}
	g.queue.put(&session{Conn: inner, gateway: g, counted: counted, endpoint: Endpoint{Origin: origin}})
}

// origin is the HTTP service that an opening is meant for, or nil if it is none that mishap could carry.
func (o opening) origin(d Direct) *url.URL {
	switch {
	case o.host != "":
		return &url.URL{Scheme: "http", Host: o.host}
	case o.hello == nil:
		return nil
	case !slices.Contains(o.hello.SupportedProtos, "http/1.1") && (len(o.hello.SupportedProtos) > 0 || !d.Secure):
		return nil
	case o.hello.ServerName == "":
		return &url.URL{Scheme: "https", Host: d.Address.String()}
	}
	return &url.URL{Scheme: "https", Host: net.JoinHostPort(o.hello.ServerName, strconv.Itoa(int(d.Address.Port())))}
}

// canProxy reports whether a call that mishap sent to the origin would arrive where the agent's would.
func (d Direct) canProxy(ctx context.Context, origin *url.URL) bool {
	host := d.Address.Addr()
	if PortOf(origin) != d.Address.Port() {
		return false
	}
	// Through a tunnel or a sidecar, a request can name a host that lies elsewhere. A public name has many addresses.
	if !host.IsGlobalUnicast() || host.IsPrivate() {
		found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", origin.Hostname())
		if !slices.ContainsFunc(found, func(a netip.Addr) bool { return a.Unmap() == host }) {
			return false
		}
	}
	if origin.Scheme == "http" {
		return true
	}
	conn, err := d.Dial(ctx)
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }()
	config := d.Trust.Clone()
	config.ServerName = origin.Hostname()
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		return nil, io.EOF // only the agent has one
	}
	return tls.Client(conn, config).HandshakeContext(ctx) == nil
}

// PortOf is the port of an HTTP or HTTPS URL, stated or not.
func PortOf(u *url.URL) uint16 {
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	switch {
	case err == nil:
		return uint16(port)
	case u.Scheme == "https":
		return 443
	}
	return 80
}

// relay passes bytes both ways until the service has ended. A fault's reset reaches the
// agent as one; each side sees any other failure as an end.
func relay(agent, service net.Conn, passed func()) {
	end := func(err error) {
		if errors.Is(err, ErrReset) {
			_ = socketOf(agent).SetLinger(0) // a plain close still ends the connection
		}
		_ = errors.Join(agent.Close(), service.Close())
	}
	go func() {
		defer passed()
		if _, err := io.Copy(service, agent); errors.Is(err, ErrReset) {
			end(err)
		}
		_ = socketOf(service).CloseWrite()
	}()
	_, err := io.Copy(agent, service)
	end(err)
}

// ErrReset is what a connection to a real service returns to have the agent's end reset.
var ErrReset = errors.New("a fault reset the connection")

// AwaitRelays lets what an agent sent just before it ended reach its real service.
func (g *Gateway) AwaitRelays() {
	for deadline := time.Now().Add(time.Second); g.relaying.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

func socketOf(conn net.Conn) *net.TCPConn {
	for {
		switch c := conn.(type) {
		case *countedConn:
			conn = c.Conn
		case interface{ NetConn() net.Conn }:
			conn = c.NetConn()
		default:
			return conn.(*net.TCPConn)
		}
	}
}
