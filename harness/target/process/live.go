package process

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
)

// dialLive returns how a start reaches a live service that is not HTTP. Offline, the store's faults hit that traffic.
func (s *start) dialLive(address string) func(context.Context) (net.Conn, error) {
	point := event.Point{Site: event.LiveTraffic, Name: s.liveName(address)}
	return func(ctx context.Context) (net.Conn, error) {
		before := s.restarts.edges.Load()
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil && ctx.Err() == nil && !s.restarts.overlapped(before) {
			s.doubtOnce(&event.Doubt{
				Code:    event.CodeLiveUnreachable,
				Subject: address,
				Reason:  "the live service at " + address + " cannot be reached",
				Remedy:  "Start it, or correct the variable given to --live.",
				Voids:   true,
			})
		}
		if err != nil || s.recording {
			return conn, err
		}
		s.dialledLive.Store(true)
		return &liveConn{Conn: conn, meet: func() error { return s.Link.Point("", point) }}, nil
	}
}

// liveName is the entry under live that leads to an address. A variable's name is the same on every machine.
func (a *agent) liveName(address string) string {
	for _, entry := range a.Live {
		if slices.Contains(socketsOf(cmp.Or(a.own[entry], entry)), address) {
			return entry
		}
	}
	return cmp.Or(a.variableOf(address), address)
}

// A liveConn is a connection to a live service, on which each packet meets the faults, either way.
type liveConn struct {
	net.Conn
	meet func() error
}

// NetConn lets the gateway reach the socket.
func (c *liveConn) NetConn() net.Conn { return c.Conn }

func (c *liveConn) Write(data []byte) (int, error) {
	switch err := c.meet(); {
	case errors.Is(err, proxy.ErrSevered):
		return len(data), nil // an agent that is being killed changes nothing, and has no error to react to
	case err != nil:
		return 0, gateway.ErrReset
	}
	return c.Conn.Write(data)
}

func (c *liveConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	if n > 0 && errors.Is(c.meet(), proxy.ErrInjected) {
		return 0, gateway.ErrReset
	}
	return n, err
}
