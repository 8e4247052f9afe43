package gateway

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// firstMadeUp is in the range that is set aside for tests, and leads nowhere. Loopback
// would not do, since some clients leave the proxy out for it.
var firstMadeUp = netip.AddrFrom4([4]byte{198, 18, 0, 1})

// Names gives each host that an offline agent looks up an address of its own,
// by which the host is known again when the agent dials. The zero value is ready.
type Names struct {
	mu        sync.Mutex
	addresses map[string]netip.Addr
	hosts     map[netip.Addr]string
	last      netip.Addr
}

// Host returns the name behind an address, or "" if the address was not made up.
func (n *Names) Host(address netip.Addr) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.hosts[address]
}

func (n *Names) address(host string) netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hosts == nil {
		n.addresses = map[string]netip.Addr{}
		n.hosts = map[netip.Addr]string{}
		n.last = firstMadeUp.Prev()
	}
	if _, known := n.addresses[host]; !known {
		n.last = n.last.Next()
		n.addresses[host] = n.last
		n.hosts[n.last] = host
	}
	return n.addresses[host]
}

// ServeNames answers DNS queries until the gateway closes.
func (g *Gateway) ServeNames(conn net.PacketConn, names *Names) {
	context.AfterFunc(g.ctx, func() { _ = conn.Close() })
	go func() {
		for packet := make([]byte, 4096); ; {
			n, asker, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			if answer, err := names.answer(packet[:n]); err == nil {
				_, _ = conn.WriteTo(answer, asker) // a resolver asks again
			}
		}
	}()
}

// answer has an address for every host, and no other record.
func (n *Names) answer(query []byte) ([]byte, error) {
	var message dnsmessage.Message
	if err := message.Unpack(query); err != nil {
		return nil, err
	}
	message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
	for _, question := range message.Questions {
		if question.Type == dnsmessage.TypeA {
			host := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
			message.Answers = append(message.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
				Body:   &dnsmessage.AResource{A: n.address(host).As4()},
			})
		}
	}
	return message.Pack()
}
