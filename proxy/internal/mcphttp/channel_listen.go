package mcphttp

import (
	"math"
	"net/url"
	"slices"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// Watch has the reply to a request for a stream watched for a channel's endpoint.
func (s *Servers) Watch(d proxy.Delivery, request *event.Request, address *url.URL) proxy.Delivery {
	if !mcp.AsksForStream(request) {
		return d
	}
	return &listener{Delivery: d, servers: s, address: address}
}

// A listener is a stream that may turn out to be a channel. From
// the endpoint on, the agent reads the channel, which the stream only feeds.
type listener struct {
	proxy.Delivery
	servers *Servers
	address *url.URL
	read    []byte
	decided bool
	channel *Channel
}

func (l *listener) Whole() bool { return l.channel == nil && l.Delivery.Whole() }

func (l *listener) Next() ([]byte, error) {
	if l.channel != nil {
		return l.channel.toClient.take(math.MaxInt)
	}
	data, err := l.Delivery.Next()
	if err != nil || l.decided {
		return data, err
	}
	const patience = 64 << 10
	handed := len(l.read)
	l.read = append(l.read, data...)
	endpoint, start, decided := mcp.Endpoint(l.read)
	if l.decided = decided || len(l.read) > patience; endpoint != "" {
		l.channel = l.servers.open(l.address, endpoint)
	}
	if l.channel == nil {
		return data, nil
	}
	l.CountAs(func(parked bool) int {
		if parked && l.channel.toClient.isIdle() {
			return 1
		}
		return 0
	})
	l.channel.fromServer(slices.Clone(l.read[len(start):]))
	go l.feed()
	return start[handed:], nil
}

func (l *listener) feed() {
	data, err := l.Delivery.Next()
	for ; err == nil; data, err = l.Delivery.Next() {
		l.channel.fromServer(data)
	}
	l.channel.close(err)
}
