package process

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
)

// callers carries mishap's requests to a service, and counts their bytes. Beside the
// service's own counts, they show whether anything is on its way.
//
// Each request has a connection of its own, and all its work is done by the goroutine that sent it.
// So one that is blocked in a read, with nothing on its way, can only be woken by the service.
type callers struct {
	dial func(context.Context) (*reaper.Conn, error)

	mu    sync.Mutex
	conns map[string]*caller // by the port that the service sees
}

type caller struct {
	*reaper.Conn
	all *callers
	// The callers' mutex guards these.
	read, written int64
	reading       bool
}

// RoundTrip sends one request.
func (all *callers) RoundTrip(request *http.Request) (*http.Response, error) {
	conn, err := all.dial(request.Context())
	if err != nil {
		return nil, err
	}
	c := &caller{Conn: conn, all: all}
	c.update(func() {
		if all.conns == nil {
			all.conns = map[string]*caller{}
		}
		all.conns[c.Port] = c
	})
	body := answerBody{conn: c, stop: context.AfterFunc(request.Context(), func() { _ = c.Close() })}
	request = request.Clone(request.Context())
	request.Close = true
	_ = request.Write(c) // a service may answer without reading all of it; otherwise the read fails too
	for reader := bufio.NewReader(c); ; {
		response, err := http.ReadResponse(reader, request)
		if err != nil {
			_ = body.Close()
			return nil, err
		}
		if response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
			body.Reader, response.Body = response.Body, &body
			return response, nil
		}
	}
}

// An answerBody takes its connection with it when it is closed.
type answerBody struct {
	io.Reader
	conn *caller
	stop func() bool
}

func (b *answerBody) Close() error {
	b.stop()
	return b.conn.Close()
}

func (c *caller) update(change func()) {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	change()
}

func (c *caller) Read(data []byte) (int, error) {
	c.update(func() { c.reading = true })
	n, err := c.Conn.Read(data)
	c.update(func() { c.reading, c.read = false, c.read+int64(n) })
	return n, err
}

func (c *caller) Write(data []byte) (int, error) {
	c.update(func() { c.written += int64(len(data)) })
	return c.Conn.Write(data)
}

func (c *caller) Close() error {
	c.update(func() {
		if c.all.conns[c.Port] == c {
			delete(c.all.conns, c.Port)
		}
	})
	return c.Conn.Close()
}

// flow compares the service's counts with the callers'. If all is still, waiting is how many of them wait for it.
func (all *callers) flow(service map[string]gateway.Counts) (flow gateway.Flow, waiting int) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for port := range service {
		if all.conns[port] == nil {
			return gateway.Outbound, 0 // it has yet to see that the connection was closed
		}
	}
	for port, c := range all.conns {
		switch counts, open := service[port]; {
		case !open && c.read == 0, open && c.written > counts.Received:
			return gateway.Outbound, 0
		case !open, counts.Ending, c.read != counts.Sent:
			flow = gateway.Inbound
		case c.reading:
			waiting++
		}
	}
	return flow, waiting
}
