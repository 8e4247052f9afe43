package process

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
)

// A router decides where the connections that a start opens by itself lead.
type router struct {
	mu         sync.Mutex
	directs    map[netip.AddrPort]*direct
	nameServer int
	// refused holds the loopback ports that had no server of the agent's when it dialled them.
	refused map[uint16]string
}

// A direct is the port of mishap's to which one dialled address is redirected.
type direct struct {
	port int
	// dialled holds real connections that were opened to learn whether there is a service.
	dialled chan net.Conn
}

func (s *start) route(dial supervisor.Dial) supervisor.Route {
	host := s.names.Host(dial.Address.Addr())
	target := dial.Path
	if dial.Address.IsValid() {
		target = net.JoinHostPort(cmp.Or(host, dial.Address.Addr().String()), strconv.Itoa(int(dial.Address.Port())))
	}
	target = cmp.Or(target, "a raw socket")
	live := slices.IndexFunc(s.addresses.live, func(given string) bool { return leadsTo(s.Context, given, dial, host) })
	_, isHTTP := s.addresses.schemes[dial.Address.Port()]
	isTCP, open := dial.Network == "tcp", s.recording || s.Network

	switch {
	case s.isMishap(dial), open && isBackground(dial):
		return supervisor.Route{Pass: true}
	case live < 0 && s.private.replaces(dial):
		return s.redirect(dial, gateway.Direct{Raw: true, Dial: s.dialLive(s.private.address())}, target)
	case open && isTCP && live < 0 && (isHTTP || s.recording && gateway.MayBeHTTP(dial.Address.Port())):
		return s.intercept(dial, target)
	case open, live >= 0 && !isTCP:
		if !dial.Silent {
			s.touched(event.Connect, target)
		}
		return supervisor.Route{Pass: true, Target: target}
	case live >= 0:
		return s.redirect(dial, gateway.Direct{Raw: true, Dial: s.dialLive(s.addresses.live[live])}, target)
	case dial.Network == "udp" && isBackground(dial):
		return s.redirectToDNS("")
	case dial.Silent:
		return s.redirectToDNS(target) // programs do this to learn their own address
	case isTCP && (isHTTP || isUsualHTTP(dial.Address.Port()) && !s.expectsRefusal(target)):
		return s.redirect(dial, gateway.Direct{}, target)
	case isBackground(dial):
	case isTCP && host == "" && supervisor.IsLocal(dial.Address.Addr()):
		s.refuseForNow(dial.Address.Port(), target)
	default:
		s.refuseConnection(target)
	}
	return supervisor.Route{}
}

func isUsualHTTP(port uint16) bool { return port == 80 || port == 443 }

// isMishap reports whether a dial is for one of the start's own ports or sockets.
func (s *start) isMishap(dial supervisor.Dial) bool {
	if dial.Network == "unix" {
		return view.Within(dial.Path, s.root)
	}
	if dial.Address.Addr() != netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		return false
	}
	port := int(dial.Address.Port())
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	if dial.Network != "tcp" {
		return dial.Network == "udp" && port == s.router.nameServer
	}
	for _, d := range s.router.directs {
		if d.port == port {
			return true
		}
	}
	return slices.Contains(s.listeningPorts(), port)
}

func (s *start) touched(act event.Act, target string) {
	if s.watcher != nil {
		s.watcher.Touched(act, target)
	}
}

// redirect sends a dial to the port that mishap keeps for its address.
func (s *start) redirect(dial supervisor.Dial, behind gateway.Direct, target string) supervisor.Route {
	d, err := s.direct(dial, behind, target)
	if err != nil {
		return supervisor.Route{Err: err}
	}
	return supervisor.Route{Port: d.port, Target: target}
}

func (s *start) direct(dial supervisor.Dial, behind gateway.Direct, target string) (*direct, error) {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	if d := s.router.directs[dial.Address]; d != nil {
		return d, nil
	}
	listener, err := s.process.Listen(0)
	if err != nil {
		return nil, err
	}
	d := &direct{port: listener.Addr().(*net.TCPAddr).Port, dialled: make(chan net.Conn, 16)}
	s.router.directs[dial.Address] = d

	if s.watched && !behind.Raw {
		s.watcher.redirected.Store(target, true)
	}
	behind.Address = dial.Address
	behind.Secure = dial.Address.Port()%1000 == 443 || s.addresses.schemes[dial.Address.Port()] == "https"
	behind.Secured = func() {
		if !s.recording {
			s.files.need.proven.Store(true) // it may have needed a list of certificates from mishap
		}
	}
	behind.Uncarried = func() { s.refuseConnection(target) }
	if dialAnew := behind.Dial; dialAnew != nil {
		behind.Uncarried = func() { s.touched(event.Connect, target) }
		behind.Dial = func(ctx context.Context) (net.Conn, error) {
			select {
			case conn := <-d.dialled:
				return conn, nil
			default:
				return dialAnew(ctx)
			}
		}
	}
	s.gateway.ServeDirect(listener, behind)
	return d, nil
}

// answerLimit is how long a dial is held up to learn whether its service is there.
const answerLimit = time.Second

// intercept redirects a dial to mishap, which proxies HTTP and relays anything else.
// It first dials for real, since a client that is refused tries its next address.
func (s *start) intercept(dial supervisor.Dial, target string) supervisor.Route {
	dialReal := func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", dial.Address.String())
	}
	behind := gateway.Direct{Dial: dialReal, Trust: cmp.Or(liveTransport().TLSClientConfig, &tls.Config{})}
	if !s.recording {
		return s.redirect(dial, behind, target)
	}
	ctx, cancel := context.WithTimeout(s.Context, answerLimit)
	defer cancel()
	conn, err := dialReal(ctx)
	if err != nil {
		s.watcher.unanswered(target)
		return supervisor.Route{Pass: true, Target: target} // the agent's own dial fails too, or waits longer
	}
	d, err := s.direct(dial, behind, target)
	if err != nil {
		_ = conn.Close()
		return supervisor.Route{Err: err}
	}
	select {
	case d.dialled <- conn:
	default:
		_ = conn.Close()
	}
	return supervisor.Route{Port: d.port, Target: target}
}

// redirectToDNS sends datagrams to mishap's name server, which ignores all but queries.
func (s *start) redirectToDNS(target string) supervisor.Route {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	if s.router.nameServer == 0 {
		conn, err := s.process.ListenPacket()
		if err != nil {
			return supervisor.Route{Err: err}
		}
		s.router.nameServer = conn.LocalAddr().(*net.UDPAddr).Port
		s.gateway.ServeNames(conn, &s.names)
	}
	return supervisor.Route{Port: s.router.nameServer, Target: target}
}

// refuseForNow holds a doubt back, since the agent may be waiting for a server that it has just started.
func (s *start) refuseForNow(port uint16, target string) {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	s.router.refused[port] = target
}

// doubtRefusals raises the doubts that were held back, but for the ports that the agent went on to reach.
func (s *start) doubtRefusals() {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	for port, target := range s.router.refused {
		if !s.supervisor.Served(port) {
			s.refuseConnection(target)
		}
	}
}
