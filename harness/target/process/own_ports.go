package process

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
)

const (
	// servicePort is the PORT of an offline service, where no other run can want it.
	servicePort = firstPort - 1
	// otherPortDelay is how long after a service has listened on some port it may still open the one that is expected.
	otherPortDelay = 300 * time.Millisecond
	// wrapperPatience is how long a wrapper's request waits for a server that it may have just started.
	wrapperPatience = 10 * time.Second
)

// ownPorts are the TCP ports that a start's processes have bound.
type ownPorts struct {
	// serves means that the start is known to be a service.
	serves bool

	mu    sync.Mutex
	ports []ownPort
}

// An ownPort is one that the agent asked for, and the one that it was given in its place.
type ownPort struct {
	asked int
	given netip.AddrPort
}

// bind is told of an address that the agent is about to bind, and returns the port that it gets. That is
// another where runs share the machine's ports, and while recording, when mishap takes the one that was asked for.
func (s *start) bind(asked netip.AddrPort) (uint16, error) {
	s.bound.mu.Lock()
	defer s.bound.mu.Unlock()
	own := ownPort{int(asked.Port()), asked}
	if i := slices.IndexFunc(s.bound.ports, func(p ownPort) bool { return p.asked == own.asked }); i >= 0 {
		own.given = netip.AddrPortFrom(asked.Addr(), s.bound.ports[i].given.Port())
		if s.front != nil {
			_ = s.front.listen(asked) // the first address may cover this one
		}
	} else if s.front != nil || s.bound.serves && !s.isolated {
		port, err := freePort()
		if err == nil && s.front != nil {
			err = s.front.listen(asked)
		}
		if err != nil {
			return 0, err
		}
		own.given = netip.AddrPortFrom(asked.Addr(), uint16(port))
	}
	if !slices.Contains(s.bound.ports, own) {
		s.bound.ports = append(s.bound.ports, own)
	}
	return own.given.Port(), nil
}

// placesOf lists where the agent's server on a port really is. Without a
// supervisor, only the port that mishap chose is known to be the agent's.
func (s *start) placesOf(port int) (places []netip.AddrPort) {
	s.bound.mu.Lock()
	defer s.bound.mu.Unlock()
	bound := s.bound.ports
	if s.supervisor == nil && s.port != 0 {
		bound = []ownPort{{s.port, netip.AddrPortFrom(netip.IPv6Unspecified(), uint16(s.port))}}
	}
	for _, p := range bound {
		switch host := p.given.Addr(); {
		case p.asked != port:
		case !host.IsUnspecified():
			places = append(places, p.given)
		case host.Is4():
			places = append(places, netip.AddrPortFrom(loopback, p.given.Port()))
		default:
			places = append(places, netip.AddrPortFrom(loopback, p.given.Port()),
				netip.AddrPortFrom(netip.IPv6Loopback(), p.given.Port()))
		}
	}
	return places
}

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// moved returns the port that stands for one that the agent has bound, or 0 if it has not.
func (s *start) moved(port uint16) uint16 {
	if places := s.placesOf(int(port)); len(places) > 0 {
		return places[0].Port()
	}
	return 0
}

// dialOwn connects to a server of the agent's own.
func (s *start) dialOwn(port int) (conn net.Conn, err error) {
	err = errDown
	for _, place := range s.placesOf(port) {
		if conn, err = s.process.Dial(place); err == nil {
			break
		}
	}
	return conn, err
}

func (s *start) listensOn(port int) bool {
	conn, err := s.dialOwn(port)
	return err == nil && conn.Close() == nil
}

// awaitListening returns the port on which the service takes requests: that in PORT or the
// recorded one or, failing those, the first that it opened. It is 0 if there is none in time.
func (s *start) awaitListening(running context.Context, recorded int) int {
	var other time.Time
	for began := time.Now(); running.Err() == nil && time.Since(began) < startUpLimit; time.Sleep(pollInterval) {
		for _, port := range []int{s.port, recorded} {
			if s.listensOn(port) {
				return port
			}
		}
		s.bound.mu.Lock()
		bound := s.bound.ports
		s.bound.mu.Unlock()
		if i := slices.IndexFunc(bound, func(p ownPort) bool { return recorded == 0 && s.listensOn(p.asked) }); i >= 0 {
			if other = cmp.Or(other, time.Now()); time.Since(other) > otherPortDelay {
				return bound[i].asked
			}
		}
	}
	return 0
}

// ownServer returns what serves a request that the agent sends, through the proxy, to a server
// of its own. That is no call, so it stays off the tape. For any other request it returns nil.
func (s *start) ownServer(r *http.Request) http.Handler {
	address := net.JoinHostPort(r.URL.Hostname(), "0")
	port := gateway.PortOf(r.URL)
	if _, local := localPort(address); !local || r.URL.Scheme != "http" {
		return nil
	}
	if s.moved(port) == 0 && s.mayYetBind(r, port) {
		s.awaitBind(r.Context(), port)
	}
	if s.moved(port) == 0 {
		return nil
	}
	return s.relayTo(int(port))
}

// mayYetBind reports whether a request looks like a wrapper's, which asks whether its server has come up.
func (s *start) mayYetBind(r *http.Request, port uint16) bool {
	_, isService := s.addresses.schemes[port]
	if isService || s.supervisor == nil || r.Method != http.MethodGet && r.Method != http.MethodHead ||
		len(s.process.Processes()) < 2 {
		return false
	}
	if !s.recording {
		return true
	}
	conn, err := new(net.Dialer).DialContext(r.Context(), "tcp", r.URL.Host)
	return err != nil || conn.Close() != nil
}

func (s *start) awaitBind(ctx context.Context, port uint16) {
	for began := time.Now(); s.moved(port) == 0 && ctx.Err() == nil && time.Since(began) < wrapperPatience; {
		time.Sleep(pollInterval)
	}
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback.AsSlice()})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
