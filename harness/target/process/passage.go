package process

import (
	"context"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/tape/event"
)

// passage returns the way to a real service for a client that comes through the proxy, or through
// a redirected variable, and speaks something that mishap does not carry. It is nil where that is refused.
func (s *start) passage(origin *url.URL) *gateway.Passage {
	address := net.JoinHostPort(origin.Hostname(), strconv.Itoa(int(gateway.PortOf(origin))))
	p := &gateway.Passage{
		Dial:   s.dialLive(address),
		Opened: func() { s.touched(event.Connect, address) },
		Sent:   func() { s.touched(event.Send, address) },
	}
	owner := ownerOf(gateway.Canonical(*origin), s.services)
	switch live := slices.IndexFunc(s.addresses.live, func(given string) bool { return sameService(given, address) }); {
	case live >= 0:
		// A recorded HTTP service at that address keeps its stand-in.
		_, isHTTP := s.addresses.schemes[gateway.PortOf(origin)]
		p.Dial, p.Always = s.dialLive(s.addresses.live[live]), !isHTTP && !isUsualHTTP(gateway.PortOf(origin))
	case owner.live:
	case s.recording, s.Network && owner.url == nil: // offline, a service with a stand-in is never called
		p.Dial = func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", address) }
	default:
		return nil
	}
	return p
}

// sameService reports whether two hosts and ports are one, as far as can be told without a look-up.
func sameService(a, b string) bool { return sameAddress(strings.ToLower(a), strings.ToLower(b)) }
